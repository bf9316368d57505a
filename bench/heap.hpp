#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "allocators/concepts.hpp"

namespace gpumalloc::bench {

/// An allocator with its type erased.
class Heap {
 public:
  Heap() = default;
  Heap(const Heap&) = delete;
  Heap& operator=(const Heap&) = delete;
  virtual ~Heap() = default;

  /// The first argument of each of the backend's kernels.
  [[nodiscard]] virtual const void* handle() const = 0;
  /// Where blocks may lie, the built-in heap aside. Empty if nobody knows.
  [[nodiscard]] virtual std::vector<AddressRange> address_ranges() const = 0;
  /// All that it holds, if that may be more than it took from its `simt::Memory`; else zero.
  [[nodiscard]] virtual std::size_t footprint_bytes() const = 0;
  [[nodiscard]] virtual std::optional<std::size_t> metadata_bytes() const = 0;
  /// The largest request of each size class.
  [[nodiscard]] virtual std::vector<std::size_t> class_edges() const = 0;
  /// Since the heap was made.
  [[nodiscard]] virtual std::uint64_t fallback_requests() const = 0;
  /// Forgets every block, for a backend that never reuses memory. Others do nothing.
  virtual void reset() = 0;
};

/// Supplies the defaults for what an allocator leaves out.
template <Allocator A>
class HeapOf final : public Heap {
 public:
  using Handle = decltype(std::declval<const A&>().handle());

  HeapOf(simt::Memory& memory, const HeapConfig& config)
      : allocator_(memory, config), handle_(allocator_.handle()) {}

  [[nodiscard]] const void* handle() const override { return &handle_; }

  [[nodiscard]] std::vector<AddressRange> address_ranges() const override {
    if constexpr (requires(const A& a) { a.address_ranges(); }) {
      return allocator_.address_ranges();
    } else if constexpr (requires(const A& a) { a.blocks(); }) {
      const std::span<std::byte> whole = allocator_.blocks();
      if (!whole.empty()) return {{whole.data(), whole.size()}};
    }
    return {};
  }

  [[nodiscard]] std::size_t footprint_bytes() const override {
    if constexpr (requires(const A& a) { a.footprint_bytes(); }) {
      return allocator_.footprint_bytes();
    }
    return 0;
  }

  [[nodiscard]] std::optional<std::size_t> metadata_bytes() const override {
    if constexpr (requires(const A& a) { a.metadata_bytes(); }) return allocator_.metadata_bytes();
    return std::nullopt;
  }

  [[nodiscard]] std::vector<std::size_t> class_edges() const override {
    if constexpr (requires(const A& a) { a.class_edges(); }) return allocator_.class_edges();
    return {};
  }

  [[nodiscard]] std::uint64_t fallback_requests() const override {
    if constexpr (requires(const A& a) { a.fallback_requests(); }) {
      return allocator_.fallback_requests();
    }
    return 0;
  }

  void reset() override {
    if constexpr (!A::info.reuses_memory) allocator_.reset();
  }

 private:
  A allocator_;
  Handle handle_;
};

template <Allocator A>
std::unique_ptr<Heap> make_heap(simt::Memory& memory, const HeapConfig& config) {
  return std::make_unique<HeapOf<A>>(memory, config);
}

}  // namespace gpumalloc::bench
