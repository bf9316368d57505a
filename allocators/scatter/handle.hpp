#pragma once

#include <cstddef>
#include <cstdint>

#include "allocators/scatter/layout.hpp"
#include "allocators/scatter/page_search.hpp"
#include "allocators/scatter/runs.hpp"
#include "allocators/scatter/slots.hpp"

namespace gpumalloc::scatter {

class Handle {
 public:
  explicit Handle(const Layout& heap) : heap_(heap) {}

  [[nodiscard]] SIMT_FN void* malloc(std::size_t size) const {
    if (size - 1 >= heap_.bytes()) return nullptr;
    const auto pages = static_cast<std::uint32_t>((size - 1) >> heap_.page_shift) + 1;
    void* block = size <= heap_.page_bytes()
                      ? malloc_slot(simt::opaque(static_cast<std::uint32_t>(size)))
                      : malloc_run(simt::opaque(pages));
    // Acquire: through the slot's bit from its last owner, and through the page's state from those
    // who used the page in another way.
    simt::fence<simt::acquire>();
    return block;
  }

  SIMT_FN void free(void* block) const {
    if (block == nullptr) return;
    const auto offset = static_cast<std::size_t>(static_cast<std::byte*>(block) - heap_.base);
    auto page = static_cast<std::uint32_t>(offset >> heap_.page_shift);
    // The use cannot change while this block is in the count.
    const PageState state = heap_.state_of(page);
    // Release: the owner's writes come before both the bit and the count. Those two need no order
    // between them, since a bit that clears late only makes a search go round again.
    simt::fence<simt::release>();

    std::uint32_t end = page + 1;
    if (state.in_run()) {
      end = page + state.run_length();
      simt::fetch_max(heap_.run_cursor, end);
    } else {
      const auto granule =
          static_cast<std::uint32_t>(offset / granule_bytes) & (heap_.page_granules - 1);
      Slots(heap_, page, state.use()).give_back(simt::divide_small(granule, state.use()));
    }
    SIMT_ROLLED
    for (; page < end; ++page) leave_page(heap_, page);
  }

  [[nodiscard]] SIMT_FN std::int64_t live_bytes() const {
    std::uint64_t granules = 0;
    for (std::uint64_t page = simt::thread_index(); page < heap_.pages;
         page += simt::thread_count()) {
      const PageState state{heap_.states[page]};
      granules +=
          std::uint64_t{state.count()} * (state.in_run() ? heap_.page_granules : state.use());
    }
    return static_cast<std::int64_t>(granules * granule_bytes);
  }

 private:
  [[nodiscard]] SIMT_FN void* malloc_slot(std::uint32_t size) const {
    const Reservation place = PageSearch(heap_, simt::divide_up(size, granule_bytes)).reserve();
    if (place.page == no_page) return nullptr;
    const std::uint32_t granule =
        Slots(heap_, place.page, place.slot_granules).take() * place.slot_granules;
    return heap_.start_of(place.page) + granule * granule_bytes;
  }

  [[nodiscard]] SIMT_FN void* malloc_run(std::uint32_t length) const {
    const std::uint32_t first = RunSearch(heap_, length).claim();
    return first != no_page ? heap_.start_of(first) : nullptr;
  }

  Layout heap_;
};

}  // namespace gpumalloc::scatter
