#pragma once

#include <cstdint>

#include "simt/atomic.hpp"
#include "simt/wait.hpp"

namespace gpumalloc::ouroboros {

/// A ring of fixed size, addressed by tickets. The semaphore keeps consumers from outrunning
/// producers, and the owner keeps the entries from outnumbering the slots.
struct StaticQueue {
  static constexpr std::uint32_t vacant = ~0U;

  std::uint32_t* slots;
  std::uint32_t capacity;  ///< A power of two, so that tickets may wrap.
  std::uint32_t front = 0;
  std::uint32_t back = 0;

  /// The caller's release fence must come first, if the entry hands memory on.
  SIMT_FN void put(std::uint32_t ticket, std::uint32_t entry) const {
    std::uint32_t* slot = slots + (ticket & (capacity - 1));
    for (std::uint32_t seen = 0; (seen = simt::compare_and_swap(slot, vacant, entry)) != vacant;) {
      simt::pause_on(slot, seen, "an Ouroboros queue slot to be emptied");
    }
  }

  [[nodiscard]] SIMT_FN std::uint32_t take(std::uint32_t ticket) const {
    std::uint32_t* slot = slots + (ticket & (capacity - 1));
    for (;;) {
      const std::uint32_t entry = simt::exchange<simt::acquire>(slot, vacant);
      if (entry != vacant) return entry;
      simt::pause_on(slot, vacant, "an Ouroboros queue entry to be written");
    }
  }
};

}  // namespace gpumalloc::ouroboros
