#pragma once

#include <cstdint>

#include "allocators/ouroboros/chunk_pool.hpp"
#include "allocators/ouroboros/ring.hpp"
#include "allocators/ouroboros/semaphore.hpp"
#include "simt/atomic.hpp"
#include "simt/warp.hpp"

namespace gpumalloc::ouroboros {

/// One size class in device memory, whatever its queue holds. Its chunks never leave it.
///
/// A `Storage` gives a `Cursor` that puts, takes and peeks at entries by ticket, and takes the
/// class's chunks from the pool. Its `Layout` sets it up on the host.
template <class Storage>
struct SizeClass {
  // Apart, so that the atomics on one do not queue behind those on another.
  alignas(128) Storage storage;
  std::uint32_t most_pages;
  alignas(128) BulkSemaphore semaphore{};
  alignas(128) Ticket front = 0;
  alignas(128) Ticket back = 0;
  alignas(128) std::uint64_t pages_wanted = 0;  ///< Those supplied, and those refused.
  std::uint32_t pages_supplied = 0;

  /// While no call is under way.
  [[nodiscard]] SIMT_FN std::int64_t live_pages() const {
    return std::int64_t{pages_supplied} - semaphore.count();
  }

  /// By the leader of `lanes`. Returns how many of them get a page. `enqueue` is given each chunk
  /// that has to be added, which brings `entries` entries.
  template <class Enqueue>
  SIMT_FN std::uint32_t acquire(const ChunkPool& pool, unsigned size_class, simt::Lanes lanes,
                                std::uint32_t entries, Enqueue enqueue) {
    const std::uint32_t pages = pages_per_chunk(size_class);
    return semaphore.acquire(static_cast<std::int32_t>(lanes.size()), pages, [&] {
      // A class that owns no more than its storage holds can always take a page back. No limit
      // ever lifts, so a refusal need not be undone.
      if (simt::fetch_add(&pages_wanted, pages) + pages > most_pages) return false;
      const std::uint32_t chunk = storage.take_chunk(pool, entries);
      if (chunk == ChunkPool::none) return false;
      simt::store(&pool.chunks[chunk].size_class, size_class);
      simt::fetch_add(&pages_supplied, pages);
      enqueue(chunk);
      return true;
    });
  }
};

}  // namespace gpumalloc::ouroboros
