#pragma once

#include <cstddef>
#include <cstdint>

#include "allocators/concepts.hpp"
#include "simt/atomic.hpp"
#include "simt/warp.hpp"

namespace gpumalloc::bump {

/// Hands out consecutive bytes, with one atomic for the lanes that ask together. Relaxed, because
/// no byte has an earlier owner.
struct Counter {
  std::uint64_t* used;
  std::byte* base;
  std::uint64_t capacity;

  [[nodiscard]] SIMT_FN void* malloc(std::size_t size) const {
    if (size - 1 >= capacity) return nullptr;
    const std::uint64_t rounded = simt::round_up(size, granule_bytes);
    const auto lanes = simt::Lanes::active().matching(used);
    const auto sums = lanes.sums(rounded);
    const std::uint64_t first =
        lanes.from_leader(lanes.leads() ? simt::fetch_add(used, sums.total) : 0);

    const std::uint64_t start = first + sums.before;
    if (start + rounded <= capacity) return base + start;
    // Exactly one request crosses the end, and all after it have failed. Setting the counter back
    // keeps the remainder for smaller requests, and the counter from ever wrapping.
    if (start <= capacity) simt::store(used, start);
    return nullptr;
  }

  SIMT_FN void free(void* /*block*/) const {}
};

}  // namespace gpumalloc::bump
