#pragma once

#include <cstddef>
#include <cstdint>

#include "allocators/ouroboros/chunk_pool.hpp"
#include "allocators/ouroboros/size_class.hpp"
#include "simt/builtin_heap.hpp"
#include "simt/warp.hpp"

namespace gpumalloc::ouroboros {

/// `Queue` says what a class's queue holds, and `Storage` where.
template <template <class> class Queue, class Storage>
struct BasicHandle {
  ChunkPool pool;
  SizeClass<Storage>* classes;
  std::uint64_t* fallback_requests;
  std::size_t fallback_bytes;

  [[nodiscard]] SIMT_FN void* malloc(std::size_t size) const {
    if (size == 0) return nullptr;
    if (size > payload_bytes) return fall_back(size);
    const unsigned size_class = class_of(size);
    const std::uint32_t page = queue(size_class).take(simt::Lanes::active().matching(size_class));
    return page != ChunkPool::none ? pool.address({page, size_class}) : nullptr;
  }

  SIMT_FN void free(void* block) const {
    if (block == nullptr) return;
    if (!pool.holds(block)) {
      simt::builtin_free(block);
      return;
    }
    const auto page = pool.page_at(block);
    queue(page.size_class).give_back(page.name);
  }

 private:
  [[nodiscard]] SIMT_FN Queue<Storage> queue(unsigned size_class) const {
    return {pool, classes[size_class], size_class};
  }

  [[nodiscard]] SIMT_FN void* fall_back(std::size_t size) const {
    if (size > fallback_bytes) return nullptr;
    simt::fetch_add(fallback_requests, 1);
    return simt::builtin_malloc(std::size_t{2} << simt::highest_bit(size - 1));
  }
};

}  // namespace gpumalloc::ouroboros
