#pragma once

#include <cstddef>
#include <cstdint>

#include "allocators/arena.hpp"
#include "simt/atomic.hpp"
#include "simt/wait.hpp"

namespace gpumalloc::ouroboros {

/// A position in a queue. It is too wide to wrap.
using Ticket = std::uint64_t;

inline constexpr std::uint32_t vacant = ~0U;

/// Waits for a slot's entry, and leaves the slot vacant. Acquires what the entry hands on.
SIMT_FN std::uint32_t take_entry(std::uint32_t* slot) {
  for (;;) {
    const std::uint32_t entry = simt::exchange<simt::acquire>(slot, vacant);
    if (entry != vacant) return entry;
    simt::pause_on(slot, vacant, "an Ouroboros queue entry to be written");
  }
}

/// Slots of a fixed number, addressed by tickets. Its user keeps consumers from outrunning
/// producers, and the entries from outnumbering the slots.
struct Ring {
  std::uint32_t* slots;
  std::uint32_t capacity;  ///< A power of two.

  static Ring make(Arena& arena, std::size_t capacity) {
    return {arena.take<std::uint32_t>(capacity, 0xff), static_cast<std::uint32_t>(capacity)};
  }

  /// The caller's release fence must come first, if the entry hands memory on.
  SIMT_FN void put(Ticket ticket, std::uint32_t entry) const {
    std::uint32_t* at = slot(ticket);
    for (std::uint32_t seen = 0; (seen = simt::compare_and_swap(at, vacant, entry)) != vacant;) {
      simt::pause_on(at, seen, "an Ouroboros queue slot to be emptied");
    }
  }

  [[nodiscard]] SIMT_FN std::uint32_t take(Ticket ticket) const { return take_entry(slot(ticket)); }

  /// May give the entry of another lap.
  [[nodiscard]] SIMT_FN std::uint32_t peek(Ticket ticket) const {
    return simt::load<simt::acquire>(slot(ticket));
  }

 private:
  [[nodiscard]] SIMT_FN std::uint32_t* slot(Ticket ticket) const {
    return slots + (static_cast<std::uint32_t>(ticket) & (capacity - 1));
  }
};

}  // namespace gpumalloc::ouroboros
