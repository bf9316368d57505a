#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include "allocators/arena.hpp"
#include "allocators/ouroboros/segment.hpp"
#include "simt/atomic.hpp"
#include "simt/wait.hpp"

namespace gpumalloc::ouroboros {

/// Finds a queue's segments through a circular directory. They may leave in any order.
struct SegmentArray {
  static constexpr bool signals_before_writing = true;
  static constexpr std::uint32_t uses_by_predecessor = 0;

  /// Places. An empty one has the number of the segment that is due there.
  std::uint64_t* directory;
  std::uint32_t size;  ///< A power of two.

  static SegmentArray make(Arena& arena, std::size_t most_segments, Place first) {
    const std::size_t size = std::bit_ceil(most_segments);
    auto* directory = arena.take<std::uint64_t>(size, 0xff);
    arena.memory().write(directory, first.word);
    return {directory, static_cast<std::uint32_t>(size)};
  }

  SIMT_FN void append(Chunk* /*chunks*/, std::uint64_t number, Place place) const {
    std::uint64_t* at = entry(number);
    simt::wait_until(at, "an Ouroboros directory entry to be emptied", [&](std::uint64_t word) {
      return number < size || Place{word}.lead_over(number) == 0;
    });
    // Release, and acquire in `find`: the segment was emptied before it is used.
    simt::store<simt::release>(at, place.word);
  }

  /// Returns `no_segment` for one that is gone or yet to come.
  [[nodiscard]] SIMT_FN std::uint32_t find(Chunk* /*chunks*/, std::uint64_t number) const {
    const Place place{simt::load<simt::acquire>(entry(number))};
    return place.lead_over(number) == 0 ? place.chunk() : no_segment;
  }

  [[nodiscard]] SIMT_FN std::uint32_t find_unfilled(Chunk* chunks, std::uint64_t number) const {
    return find(chunks, number);
  }

  /// No segment waits for another, so this returns `no_segment`.
  SIMT_FN std::uint32_t remove(Segment& /*segment*/, std::uint64_t number) const {
    simt::store(entry(number), Place::of(number + size, 0, no_segment).word);
    return no_segment;
  }

 private:
  [[nodiscard]] SIMT_FN std::uint64_t* entry(std::uint64_t number) const {
    return directory + (static_cast<std::uint32_t>(number) & (size - 1));
  }
};

}  // namespace gpumalloc::ouroboros
