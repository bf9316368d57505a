#pragma once

#include <cstddef>
#include <cstdint>

#include "allocators/arena.hpp"
#include "allocators/ouroboros/segment.hpp"
#include "simt/atomic.hpp"
#include "simt/wait.hpp"

namespace gpumalloc::ouroboros {

/// Finds a queue's segments by walking from either end of a chain. They leave oldest first.
/// Places are stored with release and loaded with acquire: a segment is emptied and linked before
/// it is used.
struct SegmentList {
  static constexpr bool signals_before_writing = false;
  static constexpr std::uint32_t uses_by_predecessor = 1;

  alignas(128) std::uint64_t oldest;
  alignas(128) std::uint64_t newest;

  static SegmentList make(Arena& /*arena*/, std::size_t /*most_segments*/, Place first) {
    return {first.word, first.word};
  }

  SIMT_FN void append(Chunk* chunks, std::uint64_t number, Place place) {
    const Place last{simt::wait_until<simt::acquire>(
        &newest, "the Ouroboros segment before its own",
        [&](std::uint64_t word) { return Place{word}.lead_over(number) == -1; })};
    Segment::in(chunks, place.chunk()).previous = last.chunk();
    simt::fence<simt::release>();
    simt::store(&newest, place.word);
    simt::store(&Segment::in(chunks, last.chunk()).next, place.word);
  }

  /// Returns `no_segment` for one that is gone or yet to come, or if a segment on the way was
  /// reused under the walker.
  [[nodiscard]] SIMT_FN std::uint32_t find(Chunk* chunks, std::uint64_t number) const {
    Place place{simt::load<simt::acquire>(&oldest)};
    SIMT_ROLLED
    while (place.lead_over(number) < 0) {
      const Place next{simt::load<simt::acquire>(&Segment::in(chunks, place.chunk()).next)};
      if (!next.follows(place)) return no_segment;
      place = next;
    }
    return place.lead_over(number) == 0 ? place.chunk() : no_segment;
  }

  /// For a producer, whose unwritten entry keeps its segment and all later ones in the list.
  [[nodiscard]] SIMT_FN std::uint32_t find_unfilled(Chunk* chunks, std::uint64_t number) const {
    const Place last{simt::load<simt::acquire>(&newest)};
    auto steps = static_cast<std::int32_t>(last.lead_over(number));
    if (steps < 0) return no_segment;
    std::uint32_t chunk = last.chunk();
    SIMT_ROLLED
    for (; steps > 0; --steps) chunk = Segment::in(chunks, chunk).previous;
    return chunk;
  }

  /// Removes the oldest, and returns its successor.
  SIMT_FN std::uint32_t remove(Segment& segment, std::uint64_t /*number*/) {
    const Place next{simt::load(&segment.next)};
    simt::store<simt::release>(&oldest, next.word);
    return next.chunk();
  }
};

}  // namespace gpumalloc::ouroboros
