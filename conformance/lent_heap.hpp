#pragma once

#include <optional>

#include "bench/guarded_heap.hpp"
#include "bench/registry.hpp"

namespace gpumalloc::conformance {

/// For a check that runs several cases. A backend that is `made_once` gets one heap, which every
/// case borrows; any other makes a heap for each, as usual. Only one may exist at a time.
class LentHeap {
 public:
  LentHeap(const bench::CheckContext& context, const HeapConfig& config);
  LentHeap(const LentHeap&) = delete;
  LentHeap& operator=(const LentHeap&) = delete;
  ~LentHeap();

  /// What the cases must name.
  [[nodiscard]] const bench::Backend& backend() const { return backend_; }
  /// A borrower cannot see the guard bands. Throws bench::CheckFailed.
  void check_guards() const;

 private:
  bench::Backend backend_;
  std::optional<bench::GuardedHeap> guarded_heap_;
};

}  // namespace gpumalloc::conformance
