#pragma once

#include <cstdint>

#include "allocators/scatter/layout.hpp"
#include "simt/atomic.hpp"
#include "simt/bits.hpp"
#include "simt/thread.hpp"
#include "simt/wait.hpp"
#include "simt/warp.hpp"

namespace gpumalloc::scatter {

/// One thread's search for consecutive empty pages, backwards and under one mutex.
class RunSearch {
 public:
  SIMT_FN RunSearch(const Layout& heap, std::uint32_t length) : heap_(heap), length_(length) {}

  /// Returns the run's first page, or `no_page`.
  [[nodiscard]] SIMT_FN std::uint32_t claim() const {
    constexpr unsigned shortest_nap_ns = 32;
    constexpr unsigned longest_nap_ns = 1U << 18;
    for (unsigned nap = shortest_nap_ns;;) {
      const auto lanes = simt::Lanes::active();
      const bool locked = lanes.leads() && try_lock();
      // Thousands of warps that poll briskly would starve the holder of its own trips to memory.
      nap = lanes.ballot(locked) != 0 ? shortest_nap_ns : simt::min(2 * nap, longest_nap_ns);

      // The others only look, so a full heap refuses them all at once, not one after another.
      const std::uint32_t first = search(locked);
      if (locked) {
        if (first != no_page) simt::store(heap_.run_cursor, first);
        // Release: the next holder must see the cursor, and any pages that were rolled back.
        simt::store<simt::release>(heap_.run_mutex, 0);
      }
      if (locked || first == no_page) return first;
      back_off(nap);
    }
  }

 private:
  /// Waits for a random part of `limit_ns`, in short sleeps. Long ones end together for all warps,
  /// and the mutex would change hands only once in each.
  SIMT_FN void back_off(unsigned limit_ns) const {
    const std::uint32_t warp = simt::block_in_row() * simt::warp_size + simt::warp_in_block();
    const std::uint32_t chance =
        simt::scramble(simt::scramble(warp) + static_cast<std::uint32_t>(simt::now_ns()));
    const simt::Deadline deadline(simt::multiply_high(chance, limit_ns));
    simt::pause_on(heap_.run_mutex, 1U, "scatter's mutex for runs of pages");
    while (!deadline.passed()) simt::pause("its next try at scatter's mutex", 128);
  }

  [[nodiscard]] SIMT_FN bool try_lock() const {
    return simt::load(heap_.run_mutex) == 0 &&
           simt::exchange<simt::acquire>(heap_.run_mutex, 1) == 0;
  }

  /// From the cursor down, and then from the end of the heap.
  [[nodiscard]] SIMT_FN std::uint32_t search(bool claims) const {
    std::uint32_t end = simt::load(heap_.run_cursor);
    for (bool from_the_end = end == heap_.pages;;) {
      if (end < length_) {
        if (from_the_end) return no_page;
        from_the_end = true;
        end = heap_.pages;
      }
      // From the lowest page up, because an obstacle there rules out the most.
      const std::uint32_t first = end - length_;
      std::uint32_t obstacle = first;
      while (obstacle < end && heap_.state_of(obstacle).empty()) ++obstacle;
      if (obstacle == end && claims) obstacle = take(first);
      if (obstacle == end) return first;
      end = obstacle;
    }
  }

  /// Small requests ignore the mutex. Returns the page that one of them took, after rolling back,
  /// or else the run's end.
  [[nodiscard]] SIMT_FN std::uint32_t take(std::uint32_t first) const {
    SIMT_ROLLED
    for (std::uint32_t page = first; page < first + length_; ++page) {
      PageState seen = heap_.state_of(page);
      if (assign_if_empty(heap_.states + page, seen, PageState::run_flag | length_)) continue;
      SIMT_ROLLED
      for (std::uint32_t held = first; held < page; ++held) simt::fetch_sub(heap_.states + held, 1);
      return page;
    }
    return first + length_;
  }

  const Layout& heap_;
  std::uint32_t length_;  ///< At most the heap's pages.
};

}  // namespace gpumalloc::scatter
