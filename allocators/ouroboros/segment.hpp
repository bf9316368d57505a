#pragma once

#include <cstdint>

#include "allocators/ouroboros/chunk_pool.hpp"
#include "allocators/ouroboros/ring.hpp"

namespace gpumalloc::ouroboros {

inline constexpr std::uint32_t no_segment = ChunkPool::most_chunks;

/// A chunk that holds queue entries. It never becomes anything else, and is vacant throughout
/// between uses, so a reader who comes too late finds nothing worse than another queue's entry.
struct Segment {
  static constexpr std::uint32_t slot_count = payload_bytes / sizeof(std::uint32_t);

  alignas(128) std::uint64_t next;  ///< A `Place`. Only lists use this and `previous`.
  std::uint32_t previous;
  std::uint32_t uses_ended;
  alignas(128) std::uint32_t slots[slot_count];

  SIMT_FN static Segment& in(Chunk* chunks, std::uint32_t chunk) {
    return reinterpret_cast<Segment*>(chunks)[chunk];
  }
};
static_assert(sizeof(Segment) == sizeof(Chunk));

/// Says in one word which chunk is a class's segment of some number. The statement does not become
/// false when the chunk is reused, so a reader can always tell whether it is the one it wants.
struct Place {
  static constexpr unsigned chunk_bits = 32 - ChunkPool::page_bits;
  static constexpr unsigned number_shift = chunk_bits + 4;
  /// Of no class.
  static constexpr std::uint64_t nowhere = ~std::uint64_t{0};

  std::uint64_t word;

  SIMT_FN static Place of(std::uint64_t number, unsigned size_class, std::uint32_t chunk) {
    return {number << number_shift | size_class << chunk_bits | chunk};
  }

  [[nodiscard]] SIMT_FN std::uint32_t chunk() const {
    return static_cast<std::uint32_t>(word) % (1U << chunk_bits);
  }

  /// Negative if it comes before segment `number`. Right also when the word's 37 bits wrap.
  [[nodiscard]] SIMT_FN std::int64_t lead_over(std::uint64_t number) const {
    return static_cast<std::int64_t>(word - (number << number_shift)) >> number_shift;
  }

  [[nodiscard]] SIMT_FN bool follows(Place other) const {
    return word >> chunk_bits == (other.word + (std::uint64_t{1} << number_shift)) >> chunk_bits;
  }
};

}  // namespace gpumalloc::ouroboros
