#include "conformance/lent_heap.hpp"

#include <memory>
#include <vector>

namespace gpumalloc::conformance {
namespace {

// `Backend::make_heap` is a plain function, with nowhere else to look.
const bench::GuardedHeap* lender = nullptr;

class Borrowed final : public bench::Heap {
 public:
  [[nodiscard]] const void* handle() const override { return heap_.handle(); }
  [[nodiscard]] std::vector<AddressRange> address_ranges() const override {
    return heap_.address_ranges();
  }
  [[nodiscard]] std::size_t footprint_bytes() const override { return footprint_; }
  [[nodiscard]] std::optional<std::size_t> metadata_bytes() const override {
    return heap_.metadata_bytes();
  }
  [[nodiscard]] std::vector<std::size_t> class_edges() const override {
    return heap_.class_edges();
  }
  [[nodiscard]] std::uint64_t fallback_requests() const override {
    return heap_.fallback_requests() - earlier_fallbacks_;
  }
  void reset() override { heap_.reset(); }

 private:
  bench::Heap& heap_ = lender->heap();
  std::size_t footprint_ = lender->footprint();
  std::uint64_t earlier_fallbacks_ = heap_.fallback_requests();
};

}  // namespace

LentHeap::LentHeap(const bench::CheckContext& context, const HeapConfig& config)
    : backend_(context.backend) {
  if (!backend_.info.made_once()) return;
  lender = &guarded_heap_.emplace(context.device, context.backend, config);
  backend_.make_heap = [](simt::Memory&, const HeapConfig&) -> std::unique_ptr<bench::Heap> {
    return std::make_unique<Borrowed>();
  };
}

LentHeap::~LentHeap() { lender = nullptr; }

void LentHeap::check_guards() const {
  if (guarded_heap_) guarded_heap_->memory().check_guards();
}

}  // namespace gpumalloc::conformance
