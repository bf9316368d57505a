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

/// `count` bits, at least one, starting at a position's; those past its word are dropped.
SIMT_FN std::uint32_t bits_from(std::uint32_t position, std::uint32_t count) {
  return ~0U >> (32 - count) << position % 32;
}

/// A lane's place among lanes that hold consecutive positions in one span. The first of them acts
/// on the count for all, and one acts on each word of the bitmap.
struct Row {
  std::uint32_t position;
  std::uint32_t behind;  ///< Lanes of the row before this one.
  std::uint32_t ahead;   ///< This lane and those after it.

  /// For a group with consecutive tickets, which may be for several spans.
  template <class Lanes>
  SIMT_FN static Row of(Lanes group, std::uint32_t position, std::uint32_t capacity) {
    return {position, simt::min(group.rank(), position),
            simt::min(group.size() - group.rank(), capacity - position)};
  }
  SIMT_FN static Row of(simt::LoneLane, std::uint32_t position, std::uint32_t /*capacity*/) {
    return {position, 0, 1};
  }

  /// The lane that counts for this one. By all of `warp`.
  [[nodiscard]] SIMT_FN unsigned first_lane(simt::Lanes warp, simt::Lanes group) const {
    return group.nearest_of(warp.ballot(counts()));
  }
  [[nodiscard]] SIMT_FN unsigned first_lane(simt::FullWarp, simt::FullWarp) const {
    return simt::lane() - behind;
  }
  SIMT_FN static unsigned first_lane(simt::LoneLane, simt::LoneLane) { return 0; }

  [[nodiscard]] SIMT_FN bool counts() const { return behind == 0; }
  [[nodiscard]] SIMT_FN bool marks() const { return counts() || position % 32 == 0; }
  [[nodiscard]] SIMT_FN std::uint32_t bits() const { return bits_from(position, ahead); }
};

/// What a lane's own atomics found.
struct Reply {
  SpanState before;       ///< If it counts.
  std::uint32_t taken;    ///< If it marks: those of its bits that were set already.
  std::uint32_t counted;  ///< One if `before` includes its claim, as it has opened the span.
};

/// Raises the span's count, and sets the row's bits.
/// The lanes must pass a warp barrier before they use their blocks.
SIMT_FN Reply claim(const Layout& heap, std::uint32_t span, const Row& row, bool has_opened) {
  Reply reply{{0}, 0, has_opened ? 1U : 0U};
  if (row.marks()) {
    // Both in flight at once. If the span has another label by now, the bits only stand in the way
    // of its real claimants until they are cleared again.
    reply.taken = simt::fetch_or(heap.bitmap(span, row.position), row.bits());
    if (row.counts())
      reply.before.word = simt::fetch_add(heap.state(span), row.ahead - reply.counted);
    reply.taken &= row.bits();
    // For the old owners' writes, released through the bit or the count.
    simt::fence<simt::acquire>();
  }
  return reply;
}

/// What a lane's claim has come to.
enum class Outcome : std::uint8_t {
  won,
  crossed,    ///< The count allows it a block, but another has the one that it tried for.
  hemmed_in,  ///< The same, and most of the blocks ahead in the span are taken too.
  full,       ///< Another has the block, and the count allows no other.
  early,      ///< The span has no label, perhaps not yet.
  stale,      ///< The span has another label than the ticket's.
  unserved,   ///< The ticket has no span, so nothing was claimed.
};

struct Verdict {
  Outcome outcome;
  bool has_bit;

  /// The ticket's block is another's, and only the count was changed.
  [[nodiscard]] SIMT_FN bool met_live_block() const {
    return outcome == Outcome::crossed || outcome == Outcome::hemmed_in || outcome == Outcome::full;
  }
};

/// `before` is the span's state without this lane's claim, and with those before it in its row.
SIMT_FN Verdict judge(SpanState before, SpanState label, std::uint32_t position,
                      std::uint32_t capacity, bool has_bit) {
  if (!before.has_label_of(label)) {
    return {before.granules() == 0 ? Outcome::early : Outcome::stale, has_bit};
  }
  // Whatever the count, which includes the claims that have met live blocks and will be undone.
  if (has_bit) return {Outcome::won, true};
  if (before.count() >= capacity) return {Outcome::full, false};
  // At most `position` of the blocks are behind.
  return {2 * before.count() >= capacity + position ? Outcome::hemmed_in : Outcome::crossed, false};
}

}  // namespace gpumalloc::turnstile
