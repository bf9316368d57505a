#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "allocators/arena.hpp"
#include "allocators/ouroboros/page_queue.hpp"
#include "simt/builtin_heap.hpp"

namespace gpumalloc {

/// Ouroboros with static page queues, after Winter, Mlakar, Parger and Steinberger (ICS 2020).
class Ouroboros {
 public:
  static constexpr AllocatorInfo info{
      .name = "ouroboros",
      .description = "Ouroboros with static page queues; above 8 KiB, the built-in heap",
      .origin = origin::reimplementation,
      .runs_on_cpu = true,
      .builtin_heap_above = ouroboros::payload_bytes,
  };

  struct Handle {
    ouroboros::ChunkPool pool;
    ouroboros::PageQueue* classes;
    std::uint64_t* fallback_requests;
    std::size_t fallback_bytes;

    [[nodiscard]] SIMT_FN void* malloc(std::size_t size) const {
      if (size == 0) return nullptr;
      if (size > ouroboros::payload_bytes) return fall_back(size);
      const unsigned size_class = ouroboros::class_of(size);
      const std::uint32_t page =
          classes[size_class].take(pool, size_class, simt::Lanes::active().matching(size_class));
      return page != ouroboros::ChunkPool::none ? pool.address({page, size_class}) : nullptr;
    }

    SIMT_FN void free(void* block) const {
      if (block == nullptr) return;
      if (!pool.holds(block)) {
        simt::builtin_free(block);
        return;
      }
      const auto page = pool.page_at(block);
      classes[page.size_class].give_back(page.name,
                                         simt::Lanes::active().matching(page.size_class));
    }

   private:
    [[nodiscard]] SIMT_FN void* fall_back(std::size_t size) const {
      if (size > fallback_bytes) return nullptr;
      simt::fetch_add(fallback_requests, 1);
      return simt::builtin_malloc(std::size_t{2} << simt::highest_bit(size - 1));
    }
  };

  /// The rings and the built-in heap each get a sixteenth of the budget.
  Ouroboros(simt::Memory& memory, const HeapConfig& config)
      : share_(checked_heap_bytes(info, config) / 16),
        arena_(memory, config.bytes - share_),
        handle_(lay_out()) {
    memory.reserve_builtin_heap(share_);
  }

  [[nodiscard]] Handle handle() const { return handle_; }
  [[nodiscard]] std::span<std::byte> blocks() const { return arena_.rest(); }
  /// Without the 128-byte header of each chunk.
  [[nodiscard]] std::size_t metadata_bytes() const { return arena_.taken(); }

  [[nodiscard]] std::uint64_t fallback_requests() const {
    return arena_.memory().read(handle_.fallback_requests);
  }

  [[nodiscard]] static std::vector<std::size_t> class_edges() {
    std::vector<std::size_t> edges;
    edges.reserve(ouroboros::class_count);
    for (unsigned size_class = 0; size_class < ouroboros::class_count; ++size_class) {
      edges.push_back(ouroboros::page_bytes(size_class));
    }
    return edges;
  }

 private:
  Handle lay_out() {
    using ouroboros::Chunk;
    auto* classes = arena_.take<ouroboros::PageQueue>(ouroboros::class_count);
    auto* chunks_taken = arena_.take<std::uint64_t>(1);
    auto* fallback_requests = arena_.take<std::uint64_t>(1);

    // Large pages first: they need few entries, which leaves more for the small ones.
    const std::size_t chunks_at_most = arena_.rest().size() / sizeof(Chunk);
    std::size_t entries_left = share_ / sizeof(std::uint32_t);
    for (unsigned size_class = ouroboros::class_count; size_class-- > 0;) {
      const std::size_t capacity =
          std::min({std::bit_ceil(chunks_at_most * ouroboros::pages_per_chunk(size_class)),
                    std::bit_floor(entries_left / (size_class + 1)),
                    std::size_t{ouroboros::BulkSemaphore::largest_count}});
      entries_left -= capacity;
      arena_.memory().write(&classes[size_class].queue, {arena_.take<std::uint32_t>(capacity, 0xff),
                                                         static_cast<std::uint32_t>(capacity)});
    }

    const auto chunks = static_cast<std::uint32_t>(
        std::min<std::size_t>(blocks().size() / sizeof(Chunk), ouroboros::ChunkPool::most_chunks));
    return {{reinterpret_cast<Chunk*>(blocks().data()), chunks_taken, chunks},
            classes,
            fallback_requests,
            share_};
  }

  std::size_t share_;
  Arena arena_;
  Handle handle_;
};

}  // namespace gpumalloc
