#pragma once

#include <cstdint>

#include "allocators/turnstile/layout.hpp"
#include "allocators/turnstile/shard.hpp"
#include "allocators/turnstile/spans.hpp"
#include "simt/atomic.hpp"
#include "simt/warp.hpp"

// Winning the block that a ticket suggests.
namespace gpumalloc::turnstile {

/// Whether a group's lanes hold consecutive values, in lane order. By all of `warp`.
template <class Lanes>
SIMT_FN bool in_sequence(Lanes warp, Lanes group, std::uint32_t value) {
  const bool fits = value - group.rank() == warp.shuffle(value, group.leader());
  return (warp.ballot(!fits) & group.mask()) == 0;
}

/// `count` bits, from 1 to 32, starting at a position's; those past its word are dropped.
SIMT_FN std::uint32_t bits_from(std::uint32_t position, std::uint32_t count) {
  return ~0U >> (32 - count) << position % 32;
}

/// What a claim found. With none of these, the block is the caller's.
namespace trouble {
inline constexpr std::uint32_t bit_taken = 1;
inline constexpr std::uint32_t wrong_size = 2;
inline constexpr std::uint32_t not_claimed = 4;
}  // namespace trouble

/// Raises the span's count and sets the ticket's bit. In a `group` that is `together`, with
/// consecutive tickets of one span, one lane acts on the count and one on each word of the bitmap.
template <class Lanes>
SIMT_FN std::uint32_t claim(Lanes warp, Lanes group, bool together, const Layout& heap,
                            const SizeClass& size_class, const Ticket& ticket) {
  const bool counts = group.leads() || !together;
  const bool marks = counts || ticket.position % 32 == 0;
  const std::uint32_t tickets = together ? group.size() - group.rank() : 1;

  std::uint32_t taken = 0;
  std::uint32_t found = 0;
  if (marks) {
    const std::uint32_t bits = bits_from(ticket.position, tickets);
    // Both in flight at once. If the span has changed class, the bits only stand in the way of its
    // real claimants until they are cleared again.
    taken = simt::fetch_or(heap.bitmaps + heap.word_of(ticket.span, ticket.position), bits);
    SpanState after{0};
    if (counts) {
      after.word = simt::fetch_add(heap.state(ticket.span), SpanState::spend(tickets)) +
                   SpanState::spend(tickets);
      if (after.granules() != size_class.granules) found = trouble::wrong_size;
    }
    taken &= bits;
    // For the old owners' writes, released through the bit or the count, and for the offer.
    simt::fence<simt::acquire>();
    // These were the last tickets of a span in which blocks have been freed.
    if (after.reusable(heap.span_granules)) offer(heap, ticket.span, after);
  }
  warp.sync();
  if (warp.ballot((taken | found) != 0) == 0) return 0;

  const simt::Lanes markers(warp.ballot(marks) & group.mask());
  found = warp.shuffle(found, counts ? simt::lane() : group.leader());
  taken = warp.shuffle(taken, marks ? simt::lane() : markers.previous());
  return found | (taken >> ticket.position % 32 & trouble::bit_taken);
}

/// For whichever lanes are here, with any tickets.
SIMT_FN std::uint32_t claim(const Layout& heap, const SizeClass& size_class, const Ticket& ticket) {
  const auto warp = simt::Lanes::active();
  const auto group = warp.matching(heap.state(ticket.span));
  const bool together = in_sequence(warp, group, size_class.index << 24 | ticket.position);
  return claim(warp, group, together, heap, size_class, ticket);
}

/// Undoes a claim that met trouble.
SIMT_FN void retract(const Layout& heap, const Ticket& ticket, std::uint32_t found) {
  if ((found & trouble::bit_taken) == 0) {
    simt::clear_bits(heap.bitmaps + heap.word_of(ticket.span, ticket.position),
                     bits_from(ticket.position, 1));
  }
  // A stranger takes its ticket back too; a loser has spent one that the span was waiting for.
  const std::uint64_t undo = (found & trouble::wrong_size) != 0 ? SpanState::spend(1) : 1;
  const SpanState before{simt::fetch_sub(heap.state(ticket.span), undo)};
  follow_up(heap, ticket.span, before, {before.word - undo});
}

}  // namespace gpumalloc::turnstile
