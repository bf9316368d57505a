#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "allocators/concepts.hpp"
#include "allocators/ouroboros/free_pages.hpp"
#include "simt/atomic.hpp"
#include "simt/bits.hpp"

namespace gpumalloc::ouroboros {

inline constexpr unsigned class_count = 10;
inline constexpr std::uint32_t payload_bytes = 8192;

SIMT_FN constexpr std::uint32_t page_bytes(unsigned size_class) { return 16U << size_class; }
SIMT_FN constexpr std::uint32_t pages_per_chunk(unsigned size_class) { return 512U >> size_class; }

/// For a size from 1 to `payload_bytes`.
SIMT_FN unsigned class_of(std::size_t size) {
  return simt::highest_bit(static_cast<std::uint32_t>(size - 1) | 15U) - 3;
}

/// The most entries that each class's queue could be asked to hold.
using Demand = std::array<std::size_t, class_count>;

struct Chunk {
  alignas(128) std::uint32_t size_class;
  FreePages free_pages;  ///< Used by chunk queues only.
  alignas(128) std::byte payload[payload_bytes];
};
static_assert(sizeof(Chunk) == 128 + payload_bytes);

/// The chunks, handed out once each. A page is named by its chunk's number above its own.
struct ChunkPool {
  static constexpr unsigned page_bits = 9;
  /// One short of what fits, because all ones means no page.
  static constexpr std::uint32_t most_chunks = (1U << (32 - page_bits)) - 1;
  static constexpr std::uint32_t none = ~0U;

  Chunk* chunks;
  std::uint64_t* taken;
  std::uint32_t capacity;

  struct Page {
    std::uint32_t name;
    unsigned size_class;
  };

  /// Returns the number of an uninitialised chunk, or `none`.
  [[nodiscard]] SIMT_FN std::uint32_t take() const {
    const std::uint64_t chunk = simt::fetch_add(taken, 1);
    return chunk < capacity ? static_cast<std::uint32_t>(chunk) : none;
  }

  [[nodiscard]] SIMT_FN void* address(Page page) const {
    const std::uint32_t offset = page.name % (1U << page_bits) * page_bytes(page.size_class);
    return chunks[page.name >> page_bits].payload + offset;
  }

  [[nodiscard]] SIMT_FN bool holds(const void* block) const {
    return offset_of(block) < std::uint64_t{capacity} * sizeof(Chunk);
  }

  [[nodiscard]] SIMT_FN Page page_at(const void* block) const {
    const auto chunk = static_cast<std::uint32_t>(offset_of(block) / sizeof(Chunk));
    // Atomic, so that it cannot come from a cached line that is older than the header.
    const unsigned size_class = simt::load(&chunks[chunk].size_class);
    const auto offset =
        static_cast<std::uint32_t>(static_cast<const std::byte*>(block) - chunks[chunk].payload);
    return {chunk << page_bits | offset / page_bytes(0) >> size_class, size_class};
  }

 private:
  [[nodiscard]] SIMT_FN std::uint64_t offset_of(const void* block) const {
    return reinterpret_cast<std::uintptr_t>(block) - reinterpret_cast<std::uintptr_t>(chunks);
  }
};

}  // namespace gpumalloc::ouroboros
