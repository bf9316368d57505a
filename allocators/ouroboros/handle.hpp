#pragma once

#include <cstddef>
#include <cstdint>

#include "allocators/ouroboros/chunk_pool.hpp"
#include "allocators/ouroboros/size_class.hpp"
#include "simt/builtin_heap.hpp"
#include "simt/warp.hpp"

namespace gpumalloc::ouroboros {

/// What has gone to the built-in heap.
struct Fallbacks {
  std::uint64_t requests;
  std::int64_t live_blocks;
};

/// `Queue` says what a class's queue holds, and `Storage` where.
template <template <class> class Queue, class Storage>
struct BasicHandle {
  ChunkPool pool;
  SizeClass<Storage>* classes;
  Fallbacks* fallbacks;
  std::size_t fallback_bytes;

  [[nodiscard]] SIMT_FN void* malloc(std::size_t size) const {
    if (size == 0) return nullptr;
    if (size > payload_bytes) return fall_back(size);
    const unsigned size_class = class_of(size);
    const std::uint32_t page =
        queue(size_class).take(simt::Lanes::active().matching(classes + size_class));
    return page != ChunkPool::none ? pool.address({page, size_class}) : nullptr;
  }

  SIMT_FN void free(void* block) const {
    if (block == nullptr) return;
    if (!pool.holds(block)) {
      simt::builtin_free(block);
      simt::fetch_sub(&fallbacks->live_blocks, 1);
      return;
    }
    const auto page = pool.page_at(block);
    queue(page.size_class).give_back(page.name);
  }

  /// The size of a block in the built-in heap is not kept, so it counts as the smallest there.
  [[nodiscard]] SIMT_FN std::int64_t live_bytes() const {
    if (simt::thread_index() != 0) return 0;
    std::int64_t bytes = fallbacks->live_blocks * 2 * payload_bytes;
    for (unsigned size_class = 0; size_class < class_count; ++size_class) {
      bytes += classes[size_class].live_pages() * page_bytes(size_class);
    }
    return bytes;
  }

 private:
  [[nodiscard]] SIMT_FN Queue<Storage> queue(unsigned size_class) const {
    return {pool, classes[size_class], size_class};
  }

  [[nodiscard]] SIMT_FN void* fall_back(std::size_t size) const {
    if (size > fallback_bytes) return nullptr;
    simt::fetch_add(&fallbacks->requests, 1);
    void* block = simt::builtin_malloc(std::size_t{2} << simt::highest_bit(size - 1));
    if (block != nullptr) simt::fetch_add(&fallbacks->live_blocks, 1);
    return block;
  }
};

}  // namespace gpumalloc::ouroboros
