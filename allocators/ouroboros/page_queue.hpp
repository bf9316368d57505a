#pragma once

#include <cstdint>

#include "allocators/ouroboros/chunk_pool.hpp"
#include "allocators/ouroboros/semaphore.hpp"
#include "allocators/ouroboros/static_queue.hpp"
#include "simt/atomic.hpp"
#include "simt/warp.hpp"

namespace gpumalloc::ouroboros {

/// One size class's free pages, in device memory. Its chunks never leave it.
struct PageQueue {
  // Apart, so that the atomics on one do not queue behind those on another.
  alignas(128) BulkSemaphore semaphore;
  alignas(128) StaticQueue queue;
  alignas(128) std::uint64_t pages_owned = 0;

  /// By lanes that all want this class. Returns a page's name, or `ChunkPool::none`.
  SIMT_FN std::uint32_t take(const ChunkPool& pool, unsigned size_class, simt::Lanes lanes) {
    const StaticQueue ring{queue.slots, queue.capacity};
    std::uint32_t granted = 0;
    std::uint32_t first_ticket = 0;
    if (lanes.leads()) {
      granted = semaphore.acquire(static_cast<std::int32_t>(lanes.size()),
                                  static_cast<std::int32_t>(pages_per_chunk(size_class)),
                                  [&] { return add_chunk(pool, size_class, ring); });
      first_ticket = simt::fetch_add(&queue.front, granted);
    }
    granted = lanes.from_leader(granted);
    first_ticket = lanes.from_leader(first_ticket);
    return lanes.rank() < granted ? ring.take(first_ticket + lanes.rank()) : ChunkPool::none;
  }

  /// By lanes that all free a page of this class.
  SIMT_FN void give_back(std::uint32_t page, simt::Lanes lanes) {
    const StaticQueue ring{queue.slots, queue.capacity};
    // The owner's writes come before the entry that hands the page on.
    simt::fence<simt::release>();
    // Each lane signals for itself, as in the published design.
    semaphore.signal(1);
    const std::uint32_t first_ticket =
        lanes.from_leader(lanes.leads() ? simt::fetch_add(&queue.back, lanes.size()) : 0);
    ring.put(first_ticket + lanes.rank(), page);
  }

 private:
  SIMT_FN bool add_chunk(const ChunkPool& pool, unsigned size_class, const StaticQueue& ring) {
    const std::uint32_t pages = pages_per_chunk(size_class);
    // A class that owns no more than its ring holds can always take a page back. Neither limit ever
    // lifts, so a refusal need not be undone.
    if (simt::fetch_add(&pages_owned, pages) + pages > ring.capacity) return false;
    const std::uint32_t first_page = pool.format(size_class);
    if (first_page == ChunkPool::none) return false;

    // The chunk's header comes before the entries that lead to it.
    simt::fence<simt::release>();
    const std::uint32_t first_ticket = simt::fetch_add(&queue.back, pages);
    for (std::uint32_t page = 0; page < pages; ++page) {
      ring.put(first_ticket + page, first_page + page);
    }
    return true;
  }
};

}  // namespace gpumalloc::ouroboros
