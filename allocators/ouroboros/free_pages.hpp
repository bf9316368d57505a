#pragma once

#include <cstdint>

#include "simt/atomic.hpp"
#include "simt/bits.hpp"

namespace gpumalloc::ouroboros {

/// In a chunk's header: how many of its pages are free, which, and whether it is in its class's
/// queue. A call that returns true has marked the chunk as queued, and the caller must enqueue it.
class FreePages {
 public:
  struct Reservation {
    std::uint32_t pages = 0;
    std::uint32_t left = 0;
    bool must_enqueue = false;
  };

  /// All free, and marked as queued.
  SIMT_FN void format(std::uint32_t pages) {
    state_ = pages * one_page + queued;
    SIMT_ROLLED
    for (std::uint32_t word = 0; word * 32 < pages; ++word) map_[word] = simt::low_bits(pages);
  }

  /// Each page reserved is the right to one `claim`.
  SIMT_FN Reservation reserve(std::uint32_t wanted) {
    const auto found = static_cast<std::uint32_t>(
        simt::max(count(simt::fetch_sub(&state_, wanted * one_page)), 0));
    if (found >= wanted) return {wanted, found - wanted};
    // The overdraft may have hidden a free, so putting it back is like one.
    return {found, 0, add(wanted - found)};
  }

  /// Takes one of the chunk's `pages`, trying `page` first.
  SIMT_FN std::uint32_t claim(std::uint32_t page, std::uint32_t pages) {
    std::uint32_t word = page / 32;
    for (std::uint32_t bit = page % 32;;) {
      // Acquire: the old owner's writes come before the new owner's.
      std::uint32_t seen = simt::fetch_and<simt::acquire>(&map_[word], ~(1U << bit));
      if ((seen >> bit & 1) != 0) return word * 32 + bit;
      while (seen == 0) {
        word = (word + 1) & (pages - 1) / 32;
        seen = simt::load(&map_[word]);
      }
      bit = simt::pop_bit(seen, page % 32);
    }
  }

  SIMT_FN bool give_back(std::uint32_t page) {
    simt::fetch_or<simt::release>(&map_[page / 32], 1U << page % 32);
    return add(1);
  }

  /// By whoever took the chunk's entry out of the queue.
  SIMT_FN bool leave_queue() {
    // Release, and acquire in `mark_queued`: `link` passes from one holder of the mark to the next.
    return count(simt::fetch_and<simt::release>(&state_, ~queued)) > 0 && mark_queued();
  }

  /// For the holder of the mark, to chain the chunks that it has yet to enqueue.
  SIMT_FN std::uint32_t& link() { return link_; }

 private:
  // The count is signed and lies above the mark. They share a word so that a free and
  // `leave_queue` cannot miss each other.
  static constexpr std::uint32_t queued = 1;
  static constexpr std::uint32_t one_page = 2;

  SIMT_FN static std::int32_t count(std::uint32_t state) {
    return static_cast<std::int32_t>(state) >> 1;
  }

  SIMT_FN bool add(std::uint32_t pages) {
    const std::uint32_t before = simt::fetch_add(&state_, pages * one_page);
    const bool turned_positive = count(before) <= 0 && count(before + pages * one_page) > 0;
    return turned_positive && (before & queued) == 0 && mark_queued();
  }

  SIMT_FN bool mark_queued() {
    return (simt::fetch_or<simt::acquire>(&state_, queued) & queued) == 0;
  }

  std::uint32_t state_;
  std::uint32_t link_;
  std::uint32_t map_[16];
};

}  // namespace gpumalloc::ouroboros
