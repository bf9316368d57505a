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

/// What a claim found. With none of these, the block is the caller's and there is nothing to
/// settle.
namespace trouble {
inline constexpr std::uint32_t bit_taken = 1;
inline constexpr std::uint32_t wrong_size = 2;
/// This lane spent the last ticket of a span in which blocks have been freed.
inline constexpr std::uint32_t made_reusable = 4;
inline constexpr std::uint32_t not_claimed = 8;
}  // namespace trouble

/// Raises the span's count and sets the ticket's bit, with one lane acting for its neighbours.
template <class Lanes>
SIMT_FN std::uint32_t claim(Lanes warp, const Layout& heap, const SizeClass& size_class,
                            const Ticket& ticket) {
  const std::uint32_t word = heap.word_of(ticket.span, ticket.position);
  const auto group = warp.matching(word);
  const bool together = in_sequence(warp, group, size_class.index << 24 | ticket.position);
  const bool acts = group.leads() || !together;

  std::uint32_t taken = 0;
  std::uint32_t found = 0;
  if (acts) {
    const std::uint32_t tickets = together ? group.size() : 1;
    const std::uint32_t bits = bits_from(ticket.position, tickets);
    // Both in flight at once. If the span has changed class, the bits only stand in the way of its
    // real claimants until they are cleared again.
    const SpanState before{simt::fetch_add(heap.state(ticket.span), SpanState::spend(tickets))};
    taken = simt::fetch_or(heap.bitmaps + word, bits) & bits;
    const SpanState after{before.word + SpanState::spend(tickets)};
    if (before.granules() != size_class.granules) found = trouble::wrong_size;
    if (after.reusable(heap.span_granules)) found |= trouble::made_reusable;
    // For the old owners' writes, released through the bit or the count.
    simt::fence<simt::acquire>();
  }
  warp.sync();
  if (warp.ballot((taken | found) != 0) == 0) return 0;

  const unsigned agent = acts ? simt::lane() : group.leader();
  found |= warp.shuffle(found, agent) & trouble::wrong_size;
  return found | (warp.shuffle(taken, agent) >> ticket.position % 32 & trouble::bit_taken);
}

/// Finishes a claim that met trouble. Returns whether the block is the caller's.
SIMT_FN bool settle(const Layout& heap, const Ticket& ticket, std::uint32_t found) {
  const bool has_bit = (found & trouble::bit_taken) == 0;
  const bool stranger = (found & trouble::wrong_size) != 0;
  if (has_bit && stranger) {
    simt::clear_bits(heap.bitmaps + heap.word_of(ticket.span, ticket.position),
                     bits_from(ticket.position, 1));
  }
  // A stranger takes its ticket back too; a loser has spent one that the span was waiting for.
  std::uint64_t undo = has_bit ? 0 : 1;
  if (stranger) undo = SpanState::spend(1);
  const SpanState before{simt::fetch_sub(heap.state(ticket.span), undo)};
  const bool must_offer = (found & trouble::made_reusable) != 0;
  follow_up(heap, ticket.span, must_offer ? SpanState{0} : before, {before.word - undo});
  return has_bit && !stranger;
}

}  // namespace gpumalloc::turnstile
