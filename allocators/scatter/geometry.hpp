#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace gpumalloc::scatter {

inline constexpr std::uint32_t region_pages = 16;

/// How a heap is divided.
struct Geometry {
  std::uint32_t page_bytes;               ///< A power of two, from 512 B to 1 MiB.
  std::uint32_t block_regions;            ///< In an access block. The last may have fewer.
  std::uint32_t first_pass_regions = 64;  ///< The most that the first pass visits in each.

  /// Scattering soon gives every page of an access block a size. So a small heap has smaller pages,
  /// to have enough for all sizes, and smaller access blocks, to keep some for sizes that come
  /// late.
  static constexpr Geometry for_heap(std::size_t bytes) {
    const std::size_t page = std::clamp<std::size_t>(std::bit_floor(bytes / 1024), 4096, 128 << 10);
    const std::size_t block = std::min(std::bit_floor(bytes / 4), std::size_t{2} << 30);
    return {static_cast<std::uint32_t>(page),
            static_cast<std::uint32_t>(block / page / region_pages)};
  }
};

}  // namespace gpumalloc::scatter
