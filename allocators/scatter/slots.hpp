#pragma once

#include <cstddef>
#include <cstdint>

#include "allocators/scatter/layout.hpp"
#include "simt/atomic.hpp"
#include "simt/bits.hpp"
#include "simt/thread.hpp"

namespace gpumalloc::scatter {

/// The two levels of masks of one page, for a thread that is in the page's count.
class Slots {
 public:
  SIMT_FN Slots(const Layout& heap, std::uint32_t page, std::uint32_t slot_granules)
      : heap_(heap),
        page_(page),
        slots_(simt::divide_small(simt::opaque(heap.page_granules), slot_granules)) {}

  /// The count has kept a slot for the caller, so a try fails only if another thread's succeeded.
  [[nodiscard]] SIMT_FN std::uint32_t take() const {
    const std::uint32_t groups = simt::divide_up(slots_, 32);
    const unsigned lane = simt::opaque(simt::lane());
    std::uint32_t group = lane - simt::divide_small(lane, groups) * groups;
    std::uint32_t vacant = present(group);
    for (unsigned laps = 0;;) {
      const unsigned bit = simt::pop_bit(vacant, lane);
      vacant = ~simt::fetch_or(mask(group), 1U << bit) & present(group);
      if ((vacant >> bit & 1) != 0) return group * 32 + bit;
      if (vacant != 0) continue;

      // A flag that is set just after a free is wrong, so two laps are all that flags are trusted.
      group = laps < 2 ? flag_and_skip(group) : group + 1;
      if (group >= groups) {
        group = 0;
        ++laps;
      }
      vacant = present(group);
    }
  }

  SIMT_FN void give_back(std::uint32_t slot) const {
    const std::uint32_t group = slot / 32;
    const std::uint32_t taken = simt::fetch_and(mask(group), ~(1U << slot % 32));
    if (taken == present(group)) simt::clear_bits(flags(group), 1U << group % 32);
  }

 private:
  /// Flags a full group, and returns the next that is not known to be full.
  [[nodiscard]] SIMT_FN std::uint32_t flag_and_skip(std::uint32_t group) const {
    const std::uint32_t own = 1U << group % 32;
    const std::uint32_t open = ~(simt::fetch_or(flags(group), own) | own) >> group % 32;
    return open != 0 ? group + simt::lowest_bit(open) : (group | 31) + 1;
  }

  [[nodiscard]] SIMT_FN std::uint32_t present(std::uint32_t group) const {
    return simt::low_bits(simt::min(slots_ - group * 32, 32U));
  }

  [[nodiscard]] SIMT_FN std::uint32_t* mask(std::uint32_t group) const {
    return heap_.masks + std::size_t{page_} * heap_.mask_words + group;
  }

  [[nodiscard]] SIMT_FN std::uint32_t* flags(std::uint32_t group) const {
    return heap_.full_groups + std::size_t{page_} * heap_.full_group_words + group / 32;
  }

  const Layout& heap_;
  std::uint32_t page_;
  std::uint32_t slots_;
};

}  // namespace gpumalloc::scatter
