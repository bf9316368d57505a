#pragma once

#include <cstdint>

#include "allocators/turnstile/layout.hpp"
#include "allocators/turnstile/span_state.hpp"
#include "simt/atomic.hpp"

// A span's life after it opens: offered for reuse when it has room, closed when it is empty.
namespace gpumalloc::turnstile {

/// The caller has acquired through the state that it passes; `withdraw` says why.
SIMT_FN void offer(const Layout& heap, std::uint32_t span, SpanState state) {
  heap.offered(class_of(state.granules())).insert(span);
}

/// Returns an empty span to the pool, unless somebody has just raised its count.
SIMT_FN bool try_close(const Layout& heap, std::uint32_t span, SpanState empty) {
  if (simt::compare_and_swap(heap.state(span), empty.word, 0) != empty.word) return false;
  heap.offered(class_of(empty.granules())).erase(span);
  // Acquires from everyone who lowered the count, and releases that to the next owner. It also
  // lands the erasure, so that it cannot undo an offer in the span's next life. PTX would promise
  // that only if the next opener released as well, which every ticket holder would wait for.
  simt::fence<simt::acq_rel>();
  heap.pool.insert(span);
  return true;
}

/// Does what a change to a span's state calls for. Only a claim, which never empties a span, does
/// without it.
SIMT_FN void follow_up(const Layout& heap, std::uint32_t span, SpanState before, SpanState after) {
  if (!after.reusable(heap.span_granules)) return;
  if (after.count() == 0) {
    if (try_close(heap, span, after)) return;
  } else if (before.reusable(heap.span_granules)) {
    return;
  }
  // For the offer.
  simt::fence<simt::acquire>();
  // Spans are often emptied all at once, and a late offer would only have to be withdrawn. Whoever
  // closed this one has taken over the duty.
  if (SpanState{simt::load(heap.state(span))}.granules() != after.granules()) return;
  offer(heap, span, after);
}

SIMT_FN void lower_count(const Layout& heap, std::uint32_t span, std::uint32_t blocks) {
  const std::uint64_t before = simt::fetch_sub(heap.state(span), blocks);
  follow_up(heap, span, {before}, {before - blocks});
}

/// Stops keeping a span for its ticket holders, who may still win blocks in it like anybody else.
/// Any number of threads may do this at once.
SIMT_FN void revoke(const Layout& heap, std::uint32_t span) {
  SpanState state{simt::load(heap.state(span))};
  while (state.granules() != 0 && !state.revoked()) {
    const std::uint64_t revoked = state.word | SpanState::revoked_bit;
    const std::uint64_t seen = simt::compare_and_swap(heap.state(span), state.word, revoked);
    state = {seen == state.word ? revoked : seen};
  }
  follow_up(heap, span, {0}, state);
}

/// Withdraws a span from a set in which a stale entry is harmless, a lost one not. Returns the
/// state after that; if `belongs` accepts it, the span has been put back.
///
/// Whoever inserts into such a set has first acquired through the span's state, and the look here
/// is a write. So either the look comes later, and sees what the insertion was for, or the inserter
/// has read it, and inserts after the erasure. Of the two, this rare path pays for the release.
template <class Belongs>
SIMT_FN SpanState withdraw(const Layout& heap, SpanSet set, std::uint32_t span, Belongs belongs) {
  set.erase(span);
  simt::fence<simt::acq_rel>();
  const SpanState state{simt::fetch_add<simt::acquire>(heap.state(span), 0)};
  if (belongs(state)) set.insert(span);
  return state;
}

/// The last resort before null: empty open spans go to the pool, and the rest are offered. Threads
/// that come here together share the work, and each stays until the set is empty.
SIMT_FN void revoke_all(const Layout& heap, std::uint32_t seed) {
  // Bounded, because others may open spans as fast as they are revoked.
  SIMT_ROLLED
  for (std::uint32_t left = 2 * heap.spans; left > 0; --left) {
    const std::uint32_t span = heap.opened.pick(simt::scramble(seed + left), Search::unhinted);
    // Pairs with the release below, in the threads that got to other spans first.
    simt::fence<simt::acquire>();
    if (span == SpanSet::none) return;
    revoke(heap, span);
    // Release: a thread that finds the span gone from the set must find it where it went.
    simt::fence<simt::release>();
    withdraw(heap, heap.opened, span,
             [](SpanState state) { return state.granules() != 0 && !state.revoked(); });
  }
}

}  // namespace gpumalloc::turnstile
