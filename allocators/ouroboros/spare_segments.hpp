#pragma once

#include <cstdint>

#include "allocators/ouroboros/ring.hpp"
#include "allocators/ouroboros/segment.hpp"
#include "simt/atomic.hpp"

namespace gpumalloc::ouroboros {

/// The segments that no queue is using, in device memory. A queue takes only as many as it has
/// added or returned, so there is always one.
struct SpareSegments {
  alignas(128) Ring ring;
  /// The pool's chunks, counted in queue entries: a chunk of pages costs a segment's worth, and
  /// the entries that it may add to its queue.
  std::uint64_t budget;
  alignas(128) std::uint64_t spent;
  std::uint64_t segments_made;
  alignas(128) Ticket front;
  Ticket back;

  /// A refusal is not undone, so all later ones are refused too.
  SIMT_FN bool spend(std::uint32_t cost) { return simt::fetch_add(&spent, cost) + cost <= budget; }

  /// Makes a segment of a chunk that has been paid for.
  SIMT_FN void add(const ChunkPool& pool, std::uint32_t slots_used) {
    const std::uint32_t chunk = pool.take();
    Segment& segment = Segment::in(pool.chunks, chunk);
    segment.next = Place::nowhere;
    SIMT_ROLLED
    for (std::uint32_t slot = 0; slot < slots_used; slot += 4) {
      for (std::uint32_t step = 0; step < 4; ++step) segment.slots[slot + step] = vacant;
    }
    simt::fetch_add(&segments_made, 1);
    put(chunk);
  }

  SIMT_FN void put(std::uint32_t chunk) {
    // The segment is emptied before its next user gets it.
    simt::fence<simt::release>();
    ring.put(simt::fetch_add(&back, 1), chunk);
  }

  SIMT_FN std::uint32_t take() { return ring.take(simt::fetch_add(&front, 1)); }

  /// Of a copy on the host.
  [[nodiscard]] std::uint64_t segments_in_use() const { return segments_made - (back - front); }
};

}  // namespace gpumalloc::ouroboros
