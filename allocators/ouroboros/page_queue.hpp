#pragma once

#include <cstdint>

#include "allocators/ouroboros/chunk_pool.hpp"
#include "allocators/ouroboros/size_class.hpp"
#include "simt/atomic.hpp"
#include "simt/warp.hpp"

namespace gpumalloc::ouroboros {

/// A call's view of a class whose queue has an entry for each free page.
template <class Storage>
class PageQueue {
 public:
  SIMT_FN static constexpr std::uint32_t entries_per_chunk(unsigned size_class) {
    return pages_per_chunk(size_class);
  }

  SIMT_FN PageQueue(const ChunkPool& pool, SizeClass<Storage>& state, unsigned size_class)
      : pool_(pool), state_(&state), size_class_(size_class), cursor_(state.storage.cursor(pool)) {}

  /// By lanes that all want this class. Returns a page's name, or `ChunkPool::none`.
  SIMT_FN std::uint32_t take(simt::Lanes lanes) {
    std::uint32_t granted = 0;
    Ticket first = 0;
    if (lanes.leads()) {
      granted = state_->acquire(pool_, size_class_, lanes, entries_per_chunk(size_class_),
                                [&](std::uint32_t chunk) { enqueue_pages(chunk); });
      first = simt::fetch_add(&state_->front, granted);
    }
    granted = lanes.from_leader(granted);
    first = lanes.from_leader(first);
    return lanes.rank() < granted ? cursor_.take(first + lanes.rank()) : ChunkPool::none;
  }

  SIMT_FN void give_back(std::uint32_t page) {
    const auto lanes = simt::Lanes::active().matching(state_);
    // The owner's writes come before the entry that hands the page on.
    simt::fence<simt::release>();
    // Each lane signals for itself, as in the published design.
    if constexpr (Storage::signals_before_writing) state_->semaphore.signal(1);
    const Ticket first =
        lanes.from_leader(lanes.leads() ? simt::fetch_add(&state_->back, lanes.size()) : 0);
    cursor_.put(first + lanes.rank(), page);
    if constexpr (!Storage::signals_before_writing) state_->semaphore.signal(1);
  }

 private:
  SIMT_FN void enqueue_pages(std::uint32_t chunk) const {
    const std::uint32_t pages = pages_per_chunk(size_class_);
    // The chunk's header comes before the entries that lead to it.
    simt::fence<simt::release>();
    const Ticket first = simt::fetch_add(&state_->back, pages);
    auto cursor = cursor_;
    SIMT_ROLLED
    for (std::uint32_t page = 0; page < pages; ++page) {
      cursor.put(first + page, chunk << ChunkPool::page_bits | page);
    }
  }

  ChunkPool pool_;
  SizeClass<Storage>* state_;
  unsigned size_class_;
  typename Storage::Cursor cursor_;
};

}  // namespace gpumalloc::ouroboros
