#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "allocators/arena.hpp"
#include "allocators/ouroboros/chunk_pool.hpp"
#include "allocators/ouroboros/ring.hpp"

namespace gpumalloc::ouroboros {

/// Keeps a queue's entries in a ring outside the pool.
struct StaticStorage {
  using Cursor = Ring;
  static constexpr bool signals_before_writing = true;

  Ring ring;

  [[nodiscard]] SIMT_FN Cursor cursor(const ChunkPool& /*pool*/) const { return ring; }

  SIMT_FN static std::uint32_t take_chunk(const ChunkPool& pool, std::uint32_t /*entries*/) {
    return pool.take();
  }

  /// The host's side, for all classes.
  class Layout {
   public:
    /// The rings take at most a sixteenth of `heap_bytes`.
    Layout(Arena& arena, const Demand& demand, std::size_t heap_bytes) {
      constexpr std::size_t largest_ring = std::size_t{1} << 24;
      std::size_t entries_left = heap_bytes / 16 / sizeof(std::uint32_t);
      // Large pages first: they need few entries, which leaves more for the small ones.
      for (unsigned size_class = class_count; size_class-- > 0;) {
        const std::size_t capacity =
            std::min({std::bit_ceil(demand.at(size_class)),
                      std::bit_floor(entries_left / (size_class + 1)), largest_ring});
        entries_left -= capacity;
        rings_.at(size_class) = Ring::make(arena, capacity);
      }
    }

    static void start(simt::Memory& /*memory*/, const ChunkPool& /*pool*/) {}
    static std::size_t chunks_in_use(simt::Memory& /*memory*/) { return 0; }

    [[nodiscard]] StaticStorage storage(unsigned size_class) const {
      return {rings_.at(size_class)};
    }

    [[nodiscard]] std::size_t most_entries(unsigned size_class) const {
      return rings_.at(size_class).capacity;
    }

   private:
    std::array<Ring, class_count> rings_{};
  };
};

}  // namespace gpumalloc::ouroboros
