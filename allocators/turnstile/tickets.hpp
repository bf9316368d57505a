#pragma once

#include <cstdint>

#include "allocators/turnstile/layout.hpp"
#include "allocators/turnstile/opening.hpp"
#include "allocators/turnstile/spans.hpp"
#include "simt/atomic.hpp"
#include "simt/wait.hpp"
#include "simt/warp.hpp"

// The fast path. With `capacity` blocks to a span, ticket t suggests position t mod capacity in the
// shard's span number t div capacity. It is only a suggestion: a block is won by raising the span's
// count and setting its bit. So a ticket that is stale, wrapped or overtaken costs a retry, and
// can do no harm.
namespace gpumalloc::turnstile {

/// In place of a span: the ticket led nowhere.
inline constexpr std::uint32_t dead_end = most_spans;

/// Where a shard's openers publish their spans. An entry is a span under the lap that it is for.
class RingSlot {
 public:
  SIMT_FN RingSlot(const Layout& heap, std::uint32_t* counter, std::uint32_t number)
      : entry_(counter + Layout::counter_words + (number & heap.ring_mask)),
        // Plus one, so that a zeroed ring has nothing published.
        lap_(((number >> heap.ring_shift) + 1) << span_bits) {}

  SIMT_FN void publish(std::uint32_t span) const { simt::store(entry_, lap_ | span); }

  /// Gives up if a later lap has taken the slot, or if the opener has stalled.
  [[nodiscard]] SIMT_FN std::uint32_t await() const {
    constexpr std::uint32_t later_laps = 16;
    // About a millisecond on a GPU, and far more than an opener's longest search.
    constexpr unsigned patience = 2048;
    SIMT_ROLLED
    for (unsigned polls = 0; polls < patience; ++polls) {
      const std::uint32_t entry = simt::load(entry_);
      const std::uint32_t ahead = entry - lap_;
      if (ahead < 1U << span_bits) return ahead;
      if (ahead < later_laps << span_bits) break;
      simt::pause("a turnstile span to be opened");
    }
    return dead_end;
  }

 private:
  static constexpr unsigned span_bits = 20;

  std::uint32_t* entry_;
  std::uint32_t lap_;
};

/// By the holder of a span's first ticket.
SIMT_FN std::uint32_t open_span(const Layout& heap, unsigned size_class, std::uint32_t shard,
                                std::uint32_t number, std::uint64_t format, RingSlot slot) {
  const std::uint32_t span = take_span(heap, size_class, shard, number);
  if (span != no_span) {
    // An addition, because a stale ticket may have raised the count for a moment.
    simt::fetch_add(heap.state(span), format);
    // Release: whoever learns of the span must find it formatted, and its last owner finished.
    simt::fence<simt::release>();
  }
  slot.publish(span);
  if (span != no_span) heap.opened.insert(span);
  return span;
}

/// Some neighbouring blocks that one lane claims for several.
struct Claim {
  std::uint32_t span;
  std::uint32_t bits;  ///< Within one word of the bitmap.
};

/// The rest of `claim`: gives back what was not won, and follows up the span's last ticket.
SIMT_FN Claim settle_claim(const Layout& heap, Claim won, std::uint32_t word, std::uint32_t tickets,
                           std::uint32_t granules, SpanState before) {
  follow_up(heap, won.span, before, {before.word + SpanState::spend(tickets)});
  if (before.granules() != granules) {
    simt::fetch_and(heap.bitmaps + word, ~won.bits);
    change_state(heap, won.span, 0 - SpanState::spend(tickets));
    return {dead_end, 0};
  }
  if (const std::uint32_t lost = tickets - simt::count_bits(won.bits); lost != 0) {
    lower_count(heap, won.span, lost);
  }
  return won;
}

/// Returns the bits that were won.
SIMT_FN Claim claim(const Layout& heap, std::uint32_t span, std::uint32_t position,
                    std::uint32_t tickets, std::uint32_t granules) {
  const std::uint32_t word = heap.word_of(span, position);
  const std::uint32_t wanted = ~0U >> (32 - tickets) << position % 32;
  // Both in flight together. If the span has changed class, the bits only stand in the way of its
  // real claimants until they are cleared again.
  const SpanState before{simt::fetch_add(heap.state(span), SpanState::spend(tickets))};
  const Claim won{span, wanted & ~simt::fetch_or(heap.bitmaps + word, wanted)};
  const SpanState after{before.word + SpanState::spend(tickets)};
  const bool routine =
      won.bits == wanted && before.granules() == granules && !after.reusable(heap.span_granules);
  return routine ? won : settle_claim(heap, won, word, tickets, granules, before);
}

struct Attempt {
  void* block;  ///< Null if the ticket won nothing.
  std::uint32_t span;
  std::uint32_t ticket;
};

/// The span in which the counter wraps has fewer tickets than blocks.
SIMT_FN std::uint32_t tickets_from(std::uint32_t first_ticket, std::uint32_t capacity) {
  return simt::min(capacity - 1, ~first_ticket) + 1;
}

SIMT_FN std::uint32_t own_shard(const Layout& heap) { return simt::sm_id() & heap.shard_mask; }

/// Passes over the rest of the span that `ticket` led to. The counter is only ever moved to a
/// ticket that opens a span, which is harmless however late it comes.
SIMT_FN void skip_span(const Layout& heap, unsigned size_class, std::uint32_t ticket) {
  const std::uint32_t capacity = heap.capacity(granules_of(size_class));
  const std::uint32_t first = ticket - ticket % capacity;
  const std::uint32_t next = first + tickets_from(first, capacity);
  std::uint32_t* counter = heap.counter(size_class, own_shard(heap));
  if (simt::load(counter) - first >= next - first) return;
  if (next != 0) {
    simt::fetch_max(counter, next);
  } else {
    simt::store(counter, 0);
  }
}

SIMT_FN Attempt try_ticket(const Layout& heap, unsigned size_class) {
  const std::uint32_t shard = own_shard(heap);
  std::uint32_t* counter = heap.counter(size_class, shard);
  // Every collective is over all the lanes here: one for each class would run once for each class.
  const auto warp = simt::Lanes::active();
  const auto group = warp.matching(size_class);
  const std::uint32_t first = group.leads() ? simt::fetch_add(counter, group.size()) : 0;

  const std::uint32_t granules = granules_of(size_class);
  const std::uint32_t capacity = heap.capacity(granules);
  const std::uint32_t ticket = warp.shuffle(first, group.leader()) + group.rank();
  const std::uint32_t number = ticket / capacity;
  const std::uint32_t position = ticket - number * capacity;
  const RingSlot slot(heap, counter, number);

  Claim won{dead_end, 0};
  if (position == 0) [[unlikely]] {
    const std::uint32_t tickets = tickets_from(ticket, capacity);
    won.span =
        open_span(heap, size_class, shard, number, SpanState::format(granules, tickets), slot);
  }

  // The lanes whose bits share a word form a party, and its first lane claims for all of it.
  const bool heads = group.leads() || position % 32 == 0;
  const std::uint32_t all_heads = warp.ballot(heads) & group.mask();
  const std::uint32_t through_me = (2U << simt::lane()) - 1;
  if (heads) {
    const std::uint32_t later_heads = all_heads & ~through_me;
    const std::uint32_t before_next = (later_heads & (0 - later_heads)) - 1;
    const std::uint32_t party = simt::count_bits(group.mask() & before_next) - group.rank();
    if (position != 0) won.span = slot.await();
    if (won.span < dead_end) won = claim(heap, won.span, position, party, granules);
    // For the old owners' writes, released through the bit, the count or the ring.
    simt::fence<simt::acquire>();
  }
  warp.sync();

  const unsigned head = simt::highest_bit(all_heads & through_me);
  const std::uint32_t span = warp.shuffle(won.span, head);
  const bool has_block = (warp.shuffle(won.bits, head) >> position % 32 & 1) != 0;
  return {has_block ? heap.address(span, position, granules) : nullptr, span, ticket};
}

}  // namespace gpumalloc::turnstile
