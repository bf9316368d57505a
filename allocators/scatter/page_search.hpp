#pragma once

#include <cstdint>

#include "allocators/scatter/layout.hpp"
#include "simt/atomic.hpp"
#include "simt/bits.hpp"
#include "simt/thread.hpp"

namespace gpumalloc::scatter {

/// The first pass skips a region whose fullness has reached this.
inline constexpr std::uint32_t full_region = 12;

/// The published hash. Warps of one SM start on neighbouring pages, with room for 32 slots each.
SIMT_FN std::uint32_t start_page(std::uint32_t slot_bytes, std::uint32_t page_shift, unsigned sm,
                                 unsigned warp) {
  return 38183 * slot_bytes + 17497 * sm + (1 + (32 * slot_bytes >> page_shift)) * warp;
}

/// Stands in for a warp's place on its SM. Its number in the grid would spread one size over every
/// page, and leave none for the others.
SIMT_FN unsigned warp_on_sm() {
  constexpr unsigned resident_warps = 64;
  return (simt::scramble(simt::block_in_row()) + simt::warp_in_block()) % resident_warps;
}

/// A place in a page's count, which entitles its holder to one slot.
struct Reservation {
  std::uint32_t page = no_page;
  std::uint32_t slot_granules = 0;
};

/// One thread's search for a page with a slot of its size, or up to twice that.
class PageSearch {
 public:
  SIMT_FN PageSearch(const Layout& heap, std::uint32_t granules)
      : heap_(heap),
        granules_(granules),
        start_(start_page(granules * std::uint32_t{granule_bytes}, heap.page_shift, simt::sm_id(),
                          warp_on_sm())) {}

  /// Two passes over the access blocks. It fails only after the second has tried every page.
  [[nodiscard]] SIMT_FN Reservation reserve() const {
    std::uint32_t block = simt::load(heap_.current_block);
    SIMT_ROLLED
    for (std::uint32_t turn = 0; turn < 2 * heap_.access_blocks; ++turn) {
      bool crowded = true;
      const Reservation found = search_block(block, turn >= heap_.access_blocks, crowded);
      if (found.page != no_page) return found;
      if (++block == heap_.access_blocks) {
        block = 0;
      } else if (crowded && simt::load(heap_.current_block) == block - 1) {
        simt::store(heap_.current_block, block);
      }
    }
    return {};
  }

 private:
  /// Clears `crowded` if it meets a page that is at most half in use.
  [[nodiscard]] SIMT_FN Reservation search_block(std::uint32_t block, bool second_pass,
                                                 bool& crowded) const {
    SIMT_ROLLED
    for (std::uint32_t step = 0; second_pass || step < heap_.first_pass_regions; ++step) {
      const std::uint32_t first = block * heap_.block_regions;
      const std::uint32_t regions = simt::min(heap_.block_regions, heap_.regions - first);
      if (step == regions) break;
      const std::uint32_t region = first + (start_ / region_pages + step) % regions;
      const Reservation found = search_region(region, second_pass, crowded);
      if (found.page != no_page) return found;
    }
    return {};
  }

  /// `page` is its only counter, which keeps a kernel within 32 registers.
  [[nodiscard]] SIMT_FN Reservation search_region(std::uint32_t region, bool second_pass,
                                                  bool& block_crowded) const {
    const bool full = simt::load(heap_.fullness + region) >= full_region;
    if (full && !second_pass) return {};
    bool crowded = true;
    SIMT_ROLLED
    for (std::uint32_t page = region * region_pages + start_ % region_pages;;) {
      PageState seen = heap_.state_of(page);
      if (seen.use() != granules_ && assign_if_empty(heap_.states + page, seen, granules_)) {
        return {page, granules_};
      }
      if (seen.serves(granules_, heap_.page_granules)) {
        // Since it was seen, the page may have filled, or emptied and gone to another use.
        seen.word = simt::fetch_add(heap_.states + page, 1);
        if (seen.serves(granules_, heap_.page_granules)) return {page, seen.use()};
        simt::add_to(heap_.states + page, ~std::uint64_t{0});
      }
      crowded = crowded && seen.crowded(heap_.page_granules);
      page = page / region_pages * region_pages + (page + 1) % region_pages;
      if ((page - start_) % region_pages != 0) continue;
      // A region that only has the wrong sizes is not full: others must go on using it.
      if (crowded && !full) simt::add_to(heap_.fullness + page / region_pages, 1);
      block_crowded = block_crowded && crowded;
      return {};
    }
  }

  const Layout& heap_;
  std::uint32_t granules_;
  std::uint32_t start_;
};

/// Takes the caller out of a page's count, and leads searches back there once it has room.
SIMT_FN void leave_page(const Layout& heap, std::uint32_t page) {
  const PageState before{simt::fetch_sub(heap.states + page, 1)};
  const PageState after{before.word - 1};
  const bool halved = before.crowded(heap.page_granules) && !after.crowded(heap.page_granules);
  if (!halved && !after.empty()) return;

  const std::uint32_t region = page / region_pages;
  if (simt::load(heap.fullness + region) == 0) return;
  simt::store(heap.fullness + region, 0);
  const std::uint32_t block = region / heap.block_regions;
  if (block < simt::load(heap.current_block)) simt::store(heap.current_block, block);
}

}  // namespace gpumalloc::scatter
