#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <stdexcept>
#include <vector>

#include "allocators/adapter.hpp"
#include "bench/adapter/guarded.hpp"
#include "bench/adapter/machine.hpp"
#include "bench/adapter/requirements.hpp"

namespace gpumalloc::bench::adapter {

constexpr AllocatorInfo as_external(AllocatorInfo info) {
  info.origin = origin::external;
  return info;
}

/// Makes an `Allocator` of an adapter. The adapter's own members need not be const.
template <class A>
class Adapted {
 public:
  static constexpr AllocatorInfo info = as_external(A::info);

  Adapted(simt::Memory& memory, const HeapConfig& config) : config_(config) {
    if constexpr (counts_for_it) {
      fallbacks_ = std::make_unique<simt::Buffer<std::uint64_t>>(memory, 1);
      fallbacks_->zero();
    }
    const std::int64_t before = bytes_in_use(config.on_gpu);
    adapter_ = make(memory, config);
    settle(config.on_gpu, "making the allocator");
    // Some allocators move themselves to the device only when asked for a handle.
    handle_ = std::make_unique<HandleOf<A>>(adapter_->handle());
    settle(config.on_gpu, "making the allocator's handle");
    taken_when_made_ = bytes_in_use(config.on_gpu) - before;
  }

  [[nodiscard]] auto handle() const {
    if constexpr (counts_for_it) {
      using Counting = CountingFallbacks<HandleOf<A>, info.builtin_heap_above>;
      return Guarded<Counting, info.largest_request>(Counting(*handle_, fallbacks_->data()));
    } else {
      return Guarded<HandleOf<A>, info.largest_request>(*handle_);
    }
  }

  [[nodiscard]] AddressRanges address_ranges() const { return address_ranges_of(*adapter_); }

  [[nodiscard]] std::size_t footprint_bytes() const {
    if constexpr (HasFootprint<A>) {
      return adapter_->footprint_bytes();
    } else {
      if (!footprint_) footprint_ = measure_footprint();
      return *footprint_;
    }
  }

  [[nodiscard]] std::size_t metadata_bytes() const
    requires HasMetadata<A>
  {
    return adapter_->metadata_bytes();
  }

  [[nodiscard]] std::vector<std::size_t> class_edges() const
    requires HasClassEdges<A>
  {
    return adapter_->class_edges();
  }

  [[nodiscard]] std::uint64_t fallback_requests() const {
    if constexpr (CountsFallbacks<A>) {
      return adapter_->fallback_requests();
    } else {
      return fallbacks_ ? fallbacks_->download().front() : 0;
    }
  }

  void reset()
    requires(!A::info.reuses_memory)
  {
    adapter_->reset();
    settle(config_.on_gpu, "resetting the allocator");
  }

 private:
  /// If every request goes to the built-in heap, that is no fallback.
  static constexpr bool counts_for_it =
      !CountsFallbacks<A> && info.uses_builtin_heap() && info.builtin_heap_above != 0;

  static std::unique_ptr<A> make(simt::Memory& memory, const HeapConfig& config) {
    try {
      return construct<A>(memory, config);
    } catch (const std::exception&) {
      throw;
    } catch (const char* text) {
      throw std::runtime_error(text);
    } catch (...) {
      throw std::runtime_error("the adapter threw something that is not a std::exception");
    }
  }

  [[nodiscard]] std::size_t measure_footprint() const {
    const auto measured = static_cast<std::size_t>(std::max<std::int64_t>(
        0, taken_when_made_ + bytes_taken_at_first_launch(config_.on_gpu, handle())));
    // What `simt::Memory` lends is counted exactly, as for our own backends, without the guard
    // bands and the driver's rounding.
    constexpr std::size_t rounding = std::size_t{8} << 20;
    if (TakesMemory<A> && measured <= config_.bytes + rounding) return covered_bytes();
    // Managed memory and small allocations may not show in the measurement.
    return std::max(measured, covered_bytes());
  }

  /// By the address ranges, which may overlap.
  [[nodiscard]] std::size_t covered_bytes() const {
    AddressRanges ranges = address_ranges();
    std::ranges::sort(ranges, {}, &AddressRange::start);
    std::size_t total = 0;
    std::uintptr_t reached = 0;
    for (const AddressRange& range : ranges) {
      const auto start = reinterpret_cast<std::uintptr_t>(range.start);
      const std::uintptr_t end = std::max(reached, start + range.bytes);
      total += end - std::max(reached, start);
      reached = end;
    }
    return total;
  }

  HeapConfig config_;
  std::unique_ptr<simt::Buffer<std::uint64_t>> fallbacks_;
  std::unique_ptr<A> adapter_;
  std::unique_ptr<HandleOf<A>> handle_;
  std::int64_t taken_when_made_ = 0;
  /// Measured on demand, so that the extra launch is no part of `init_us`.
  mutable std::optional<std::size_t> footprint_;
};

}  // namespace gpumalloc::bench::adapter
