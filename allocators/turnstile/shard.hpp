#pragma once

#include <cstdint>

#include "allocators/turnstile/layout.hpp"
#include "simt/atomic.hpp"
#include "simt/wait.hpp"
#include "simt/warp.hpp"

// With `capacity` blocks to a span, ticket t suggests position t mod capacity in the shard's span
// number t div capacity. It is only a suggestion: a block is won by raising the span's count and
// setting its bit. So a ticket that is stale, wrapped or overtaken costs a retry, and does no harm.
namespace gpumalloc::turnstile {

// In place of a span, where a ticket leads to none.
inline constexpr std::uint32_t no_span = most_spans;       ///< Reuse freed blocks instead.
inline constexpr std::uint32_t dead_end = most_spans + 1;  ///< Draw another ticket.
inline constexpr std::uint32_t not_known = most_spans + 2;

struct Ticket {
  std::uint32_t number;
  std::uint32_t position;
  std::uint32_t span;
};

/// The ticket counter of one class for the caller's SM, and the ring in which its spans are
/// published. The counter shares a word with a copy of the latest entry, so that most tickets come
/// with their span.
class Shard {
 public:
  SIMT_FN Shard(const Layout& heap, const SizeClass& size_class)
      : heap_(heap), size_class_(size_class), index_(simt::sm_id() & heap.shard_mask) {}

  [[nodiscard]] SIMT_FN std::uint32_t index() const { return index_; }

  /// One atomic for the `group` of lanes that want this class.
  template <class Lanes>
  [[nodiscard]] SIMT_FN Ticket draw(Lanes warp, Lanes group) const {
    // Collectives are over all the lanes here: one for each class would run once for each class.
    const std::uint64_t word = warp.shuffle(
        group.leads() ? simt::fetch_add(counter(), std::uint64_t{group.size()} << 32) : 0,
        group.leader());

    const std::uint32_t ticket = static_cast<std::uint32_t>(word >> 32) + group.rank();
    const std::uint32_t number = ticket / size_class_.capacity;
    const std::uint32_t position = ticket - number * size_class_.capacity;
    const std::uint32_t latest = static_cast<std::uint32_t>(word) - tag(number);
    return {number, position, position != 0 && latest < heap_.spans ? latest : not_known};
  }

  /// The span in which the counter wraps has fewer tickets than blocks.
  [[nodiscard]] SIMT_FN std::uint32_t tickets_in(std::uint32_t number) const {
    return simt::min(size_class_.capacity - 1, ~(number * size_class_.capacity)) + 1;
  }

  SIMT_FN void publish(std::uint32_t number, std::uint32_t span) const {
    simt::store(ring_entry(number), tag(number >> heap_.ring_shift) | span);
    simt::store_low_half(counter(), tag(number) | span);
  }

  /// A ticket's span, or `dead_end` if a later lap of the ring has taken the entry or the opener
  /// has stalled. No lane of `warp` may have a span still to open.
  template <class Lanes>
  [[nodiscard]] SIMT_FN std::uint32_t await(Lanes warp, Ticket ticket) const {
    constexpr std::uint32_t later_laps = 16;
    // About a millisecond on a GPU, and far more than an opener's longest search.
    constexpr unsigned patience = 2048;
    SIMT_ROLLED
    for (unsigned polls = 1;; ++polls) {
      if (ticket.span == not_known) {
        const std::uint32_t ahead =
            simt::load(ring_entry(ticket.number)) - tag(ticket.number >> heap_.ring_shift);
        if (ahead < later_laps << span_bits || polls == patience) {
          ticket.span = ahead < 1U << span_bits ? ahead : dead_end;
        }
      }
      // Lanes that left one by one would make their next collectives in turns.
      if (warp.ballot(ticket.span == not_known) == 0) return ticket.span;
      // Quicker polls would only be in the opener's way.
      simt::pause("a turnstile span to be opened", 250);
    }
  }

  /// Passes over a span's remaining tickets. The counter only moves to a ticket that opens a span,
  /// which is harmless however late it comes.
  SIMT_FN void skip(std::uint32_t number) const {
    const std::uint32_t first = number * size_class_.capacity;
    const std::uint32_t next = first + tickets_in(number);
    if (static_cast<std::uint32_t>(simt::load(counter()) >> 32) - first >= next - first) return;
    if (next != 0) {
      simt::fetch_max(counter(), std::uint64_t{next} << 32);
    } else {
      simt::store(counter(), 0);
    }
  }

 private:
  static constexpr unsigned span_bits = 20;

  /// What an entry is for, above its span. Plus one, so that a new heap has nothing published.
  SIMT_FN static std::uint32_t tag(std::uint32_t sequence) { return (sequence + 1) << span_bits; }

  [[nodiscard]] SIMT_FN std::uint64_t* counter() const {
    return heap_.counter(size_class_.index, index_);
  }

  [[nodiscard]] SIMT_FN std::uint32_t* ring_entry(std::uint32_t number) const {
    return heap_.ring_entry(size_class_.index, index_, number);
  }

  const Layout& heap_;
  SizeClass size_class_;
  std::uint32_t index_;
};

}  // namespace gpumalloc::turnstile
