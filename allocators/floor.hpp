#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

#include "allocators/arena.hpp"
#include "allocators/concepts.hpp"

namespace gpumalloc {

/// No allocator: each requester is given the same computed address every time. What it costs is
/// what a workload costs without allocation.
class Floor {
 public:
  static constexpr AllocatorInfo info{
      .name = "floor",
      .description = "no allocator, only a computed address: the yardstick",
      .origin = origin::baseline,
      .runs_on_cpu = true,
      .is_floor = true,
  };

  struct Handle {
    std::byte* base;
    std::uint64_t stride;
    std::uint64_t slot_mask;
    std::uint64_t requester = 0;

    SIMT_FN void set_requester(std::uint64_t number) { requester = number; }

    [[nodiscard]] SIMT_FN void* malloc(std::size_t size) const {
      return size - 1 < stride ? base + (requester & slot_mask) * stride : nullptr;
    }

    SIMT_FN void free(void* /*block*/) const {}
  };

  Floor(simt::Memory& memory, const HeapConfig& config)
      : arena_(memory, checked_heap_bytes(info, config)),
        stride_(std::clamp(simt::round_up(config.largest_request, granule_bytes), granule_bytes,
                           config.bytes / granule_bytes * granule_bytes)),
        // Requesters share addresses only where the heap has no room for one each.
        slot_mask_(config.requesters <= config.bytes / stride_
                       ? std::bit_ceil(config.requesters) - 1
                       : std::bit_floor(config.bytes / stride_) - 1) {}

  [[nodiscard]] Handle handle() const { return {blocks().data(), stride_, slot_mask_}; }
  [[nodiscard]] std::span<std::byte> blocks() const { return arena_.rest(); }

 private:
  Arena arena_;
  std::uint64_t stride_;
  std::uint64_t slot_mask_;
};

}  // namespace gpumalloc
