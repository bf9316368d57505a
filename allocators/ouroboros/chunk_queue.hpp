#pragma once

#include <cstdint>

#include "allocators/ouroboros/chunk_pool.hpp"
#include "allocators/ouroboros/size_class.hpp"
#include "simt/atomic.hpp"
#include "simt/wait.hpp"
#include "simt/warp.hpp"

namespace gpumalloc::ouroboros {

/// A call's view of a class whose queue has one entry for each chunk with free pages.
///
/// Requests walk from the front without consuming. Whoever moves the front takes out the entries
/// that it passes, and enqueues again those chunks that have pages. So a walker that acts on a
/// stale entry loses no chunk, and the queue is never longer than the class has chunks.
template <class Storage>
class ChunkQueue {
 public:
  SIMT_FN static constexpr std::uint32_t entries_per_chunk(unsigned /*size_class*/) { return 1; }

  SIMT_FN ChunkQueue(const ChunkPool& pool, SizeClass<Storage>& state, unsigned size_class)
      : pool_(pool), state_(&state), size_class_(size_class) {}

  /// By lanes that all want this class. Returns a page's name, or `ChunkPool::none`.
  SIMT_FN std::uint32_t take(simt::Lanes lanes) const {
    std::uint32_t granted = 0;
    if (lanes.leads()) {
      granted = state_->acquire(pool_, size_class_, lanes, 1, [&](std::uint32_t chunk) {
        free_pages(chunk).format(pages_per_chunk(size_class_));
        enqueue(chunk);
      });
    }
    granted = lanes.from_leader(granted);

    Walk walk{state_->storage.cursor(pool_)};
    if (lanes.leads()) catch_up(walk);
    std::uint32_t guess = none;
    for (std::uint32_t served = 0; served < granted;) {
      const Haul haul = lanes.leads() ? reserve(walk, granted - served) : Haul{};
      const std::uint32_t first_guess = lanes.from_leader(haul.first_guess);
      if (lanes.rank() >= served) guess = first_guess + lanes.rank() - served;
      served += lanes.from_leader(haul.pages);
    }
    // The leader has acquired the chunks' headers for all.
    lanes.sync();
    if (lanes.rank() >= granted) return none;
    const std::uint32_t page = guess % page_limit;
    return guess - page + free_pages(guess / page_limit).claim(page, pages_per_chunk(size_class_));
  }

  SIMT_FN void give_back(std::uint32_t page) const {
    const std::uint32_t chunk = page / page_limit;
    if (free_pages(chunk).give_back(page % page_limit)) enqueue(chunk);
    state_->semaphore.signal(1);
  }

 private:
  static constexpr std::uint32_t none = ChunkPool::none;
  static constexpr std::uint32_t page_limit = 1U << ChunkPool::page_bits;
  static constexpr unsigned longest_sleep_ns = 1U << 16;

  struct Walk {
    typename Storage::Cursor cursor;
    Ticket position = 0;
    Ticket end = 0;
    unsigned sleep_ns = 128;
  };

  /// Pages reserved in one chunk. The guesses are right if the chunk was wholly free.
  struct Haul {
    std::uint32_t pages = 0;
    std::uint32_t first_guess = 0;
  };

  [[nodiscard]] SIMT_FN FreePages& free_pages(std::uint32_t chunk) const {
    return pool_.chunks[chunk].free_pages;
  }

  /// An entry names its class, because a slow walker may read a segment that has changed hands.
  SIMT_FN void enqueue(std::uint32_t chunk) const {
    // The chunk's header comes before the entry that leads to it.
    simt::fence<simt::release>();
    state_->storage.cursor(pool_).put(simt::fetch_add(&state_->back, 1),
                                      chunk * page_limit + size_class_);
  }

  SIMT_FN void catch_up(Walk& walk) const {
    walk.position = simt::max(walk.position, simt::load(&state_->front));
    walk.end = simt::load(&state_->back);
  }

  /// Walks on to a chunk with free pages, which the semaphore has promised.
  SIMT_FN Haul reserve(Walk& walk, std::uint32_t wanted) const {
    for (;;) {
      // At the end, the promised pages may be in chunks that the walker has passed.
      bool moves_front = walk.position >= walk.end;
      const std::uint32_t entry = moves_front ? vacant : walk.cursor.peek(walk.position);
      const bool is_chunk = entry % page_limit == size_class_;
      const std::uint32_t chunk = entry / page_limit;
      FreePages::Reservation got;
      if (is_chunk) {
        got = free_pages(chunk).reserve(simt::min(wanted, pages_per_chunk(size_class_)));
        if (got.left == 0) ++walk.position;
        moves_front = got.left == 0 && got.pages != 0;
      }

      std::uint32_t to_enqueue = got.must_enqueue ? chain(chunk, none) : none;
      if (moves_front) to_enqueue = move_front(walk, to_enqueue);
      enqueue_chain(to_enqueue);

      if (got.pages != 0) return {got.pages, chunk * page_limit + got.left};
      if (!is_chunk) {
        // Overtaken or early. Thousands that came straight back would slow those at the front.
        simt::pause("an Ouroboros chunk with free pages", walk.sleep_ns);
        walk.sleep_ns = simt::min(2 * walk.sleep_ns, unsigned{longest_sleep_ns});
        catch_up(walk);
      }
    }
  }

  /// Raises the front to the walker. Chunks that have pages are only added to `to_enqueue`: a put
  /// might wait for room that this thread has yet to make.
  SIMT_FN std::uint32_t move_front(Walk& walk, std::uint32_t to_enqueue) const {
    SIMT_ROLLED
    for (Ticket ticket = simt::fetch_max(&state_->front, walk.position); ticket < walk.position;
         ++ticket) {
      const std::uint32_t chunk = walk.cursor.take(ticket) / page_limit;
      if (free_pages(chunk).leave_queue()) to_enqueue = chain(chunk, to_enqueue);
    }
    return to_enqueue;
  }

  [[nodiscard]] SIMT_FN std::uint32_t chain(std::uint32_t chunk, std::uint32_t rest) const {
    free_pages(chunk).link() = rest;
    return chunk;
  }

  SIMT_FN void enqueue_chain(std::uint32_t chunk) const {
    SIMT_ROLLED
    while (chunk != none) {
      const std::uint32_t rest = free_pages(chunk).link();
      enqueue(chunk);
      chunk = rest;
    }
  }

  ChunkPool pool_;
  SizeClass<Storage>* state_;
  unsigned size_class_;
};

}  // namespace gpumalloc::ouroboros
