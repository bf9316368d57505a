#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace gpumalloc::turnstile {

/// Powers of two that follow from the heap's size alone. Tests choose smaller ones, to make rare
/// events common.
struct Geometry {
  std::uint32_t span_bytes;
  std::uint32_t shards;
  std::uint32_t ring_entries;

  static Geometry for_heap(std::size_t heap_bytes) {
    // Thousands of spans, so that the open ones are a small part of the heap.
    const std::size_t span =
        std::clamp(std::bit_floor(heap_bytes / 4096), std::size_t{8} << 10, std::size_t{1} << 20);
    const std::size_t spans = std::bit_floor(heap_bytes / span);
    // Each shard of each class keeps a span open; 32 are enough to spread a large GPU's atomics.
    const std::size_t shards = std::clamp<std::size_t>(spans / 256, 1, 32);
    // A ring holds a shard's share of the heap, so that it is seldom lapped.
    return {static_cast<std::uint32_t>(span), static_cast<std::uint32_t>(shards),
            static_cast<std::uint32_t>(std::min<std::size_t>(spans / shards, 1024))};
  }
};

}  // namespace gpumalloc::turnstile
