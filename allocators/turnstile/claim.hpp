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
SIMT_FN bool in_sequence(simt::Lanes warp, simt::Lanes group, std::uint32_t value) {
  const bool fits = value - group.rank() == warp.shuffle(value, group.leader());
  return (warp.ballot(!fits) & group.mask()) == 0;
}

/// `count` bits, from 1 to 32, starting at a position's; those past its word are dropped.
SIMT_FN std::uint32_t bits_from(std::uint32_t position, std::uint32_t count) {
  return ~0U >> (32 - count) << position % 32;
}

struct Claim {
  bool has_bit;
  bool right_size;
  bool made_reusable;  ///< This lane spent the last ticket of a span in which blocks have been
                       ///< freed.

  /// The block is the caller's, and there is nothing to settle.
  [[nodiscard]] SIMT_FN bool routine() const { return has_bit && right_size && !made_reusable; }
};

/// Raises the span's count and sets the ticket's bit, with one lane acting for its neighbours.
SIMT_FN Claim claim(const Layout& heap, const SizeClass& size_class, const Ticket& ticket) {
  // A new snapshot, not the one that drew the tickets. With CUDA 13.0, shuffles under a snapshot
  // from before a divergent wait were seen to return stale registers.
  const auto warp = simt::Lanes::active();
  const std::uint32_t word = heap.word_of(ticket.span, ticket.position);
  const auto group = warp.matching(word);
  const bool together = in_sequence(warp, group, size_class.index << 24 | ticket.position);
  const unsigned agent = together ? group.leader() : simt::lane();

  std::uint32_t taken = 0;
  bool right_size = false;
  bool made_reusable = false;
  if (agent == simt::lane()) {
    const std::uint32_t tickets = together ? group.size() : 1;
    // Both in flight at once. If the span has changed class, the bits only stand in the way of its
    // real claimants until they are cleared again.
    const SpanState before{simt::fetch_add(heap.state(ticket.span), SpanState::spend(tickets))};
    taken = simt::fetch_or(heap.bitmaps + word, bits_from(ticket.position, tickets));
    right_size = before.granules() == size_class.granules;
    made_reusable = SpanState{before.word + SpanState::spend(tickets)}.reusable(heap.span_granules);
    // For the old owners' writes, released through the bit, the count or the shard.
    simt::fence<simt::acquire>();
  }
  warp.sync();
  return {(warp.shuffle(taken, agent) >> ticket.position % 32 & 1) == 0,
          (warp.ballot(right_size) >> agent & 1) != 0, made_reusable};
}

/// Finishes a claim that was not routine. Returns whether the block is the caller's.
SIMT_FN bool settle(const Layout& heap, const Ticket& ticket, const Claim& claim) {
  const bool won = claim.has_bit && claim.right_size;
  if (claim.has_bit && !won) {
    simt::fetch_and(heap.bitmaps + heap.word_of(ticket.span, ticket.position),
                    ~bits_from(ticket.position, 1));
  }
  // A stranger takes its ticket back too; a loser has spent one that the span was waiting for.
  const std::uint64_t undo = won ? 0 : claim.right_size ? 1 : SpanState::spend(1);
  const SpanState before{simt::fetch_sub(heap.state(ticket.span), undo)};
  follow_up(heap, ticket.span, claim.made_reusable ? SpanState{0} : before, {before.word - undo});
  return won;
}

}  // namespace gpumalloc::turnstile
