#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "allocators/concepts.hpp"

namespace gpumalloc::bench {

// The optional parts of an allocator, or of an adapter.

template <class A>
concept HasRanges = requires(A& a) {
  { a.address_ranges() } -> std::convertible_to<std::vector<AddressRange>>;
};

template <class A>
concept HasBlocks = requires(A& a) {
  { a.blocks() } -> std::convertible_to<std::span<std::byte>>;
};

template <class A>
concept HasFootprint = requires(A& a) {
  { a.footprint_bytes() } -> std::convertible_to<std::size_t>;
};

template <class A>
concept HasMetadata = requires(A& a) {
  { a.metadata_bytes() } -> std::convertible_to<std::size_t>;
};

template <class A>
concept HasClassEdges = requires(A& a) {
  { a.class_edges() } -> std::convertible_to<std::vector<std::size_t>>;
};

template <class A>
concept CountsFallbacks = requires(A& a) {
  { a.fallback_requests() } -> std::convertible_to<std::uint64_t>;
};

template <class A>
std::vector<AddressRange> address_ranges_of(A& allocator) {
  if constexpr (HasRanges<A>) {
    return allocator.address_ranges();
  } else if constexpr (HasBlocks<A>) {
    const std::span<std::byte> whole = allocator.blocks();
    return {{whole.data(), whole.size()}};
  } else {
    return {};
  }
}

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
    return address_ranges_of(allocator_);
  }

  [[nodiscard]] std::size_t footprint_bytes() const override {
    if constexpr (HasFootprint<const A>) return allocator_.footprint_bytes();
    return 0;
  }

  [[nodiscard]] std::optional<std::size_t> metadata_bytes() const override {
    if constexpr (HasMetadata<const A>) return allocator_.metadata_bytes();
    return std::nullopt;
  }

  [[nodiscard]] std::vector<std::size_t> class_edges() const override {
    if constexpr (HasClassEdges<const A>) return allocator_.class_edges();
    return {};
  }

  [[nodiscard]] std::uint64_t fallback_requests() const override {
    if constexpr (CountsFallbacks<const A>) return allocator_.fallback_requests();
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
