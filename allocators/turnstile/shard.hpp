#pragma once

#include <cstdint>

#include "allocators/turnstile/layout.hpp"
#include "allocators/turnstile/span_state.hpp"
#include "simt/atomic.hpp"
#include "simt/thread.hpp"
#include "simt/wait.hpp"
#include "simt/warp.hpp"

// With `capacity` blocks to a span, ticket t suggests position t mod capacity in the shard's span
// number t div capacity. It is only a suggestion: a block is won by raising the span's count and
// setting its bit. So everything here is a hint, and a race costs a retry and does no harm.
namespace gpumalloc::turnstile {

struct Ticket {
  std::uint32_t number;
  std::uint32_t position;
};

/// What a ring holds for a number. Zero until the holder of its first ticket has opened a span.
struct RingEntry {
  std::uint32_t word;

  SIMT_FN static RingEntry of(std::uint32_t span) { return {span + 1}; }
  /// The last to try got no span.
  SIMT_FN static RingEntry refusal() { return {~0U}; }
  /// Openers differ in their signs, so that only one thread replaces an opener that has stalled.
  SIMT_FN static RingEntry opening(std::uint32_t sign) { return {sign << 2 >> 2 | 1U << 31}; }

  [[nodiscard]] SIMT_FN bool has_span() const { return static_cast<std::int32_t>(word) > 0; }
  [[nodiscard]] SIMT_FN bool is_opening() const { return word >> 30 == 2; }
  [[nodiscard]] SIMT_FN bool is_refusal() const { return word == refusal().word; }
  /// Somebody should be about to change it.
  [[nodiscard]] SIMT_FN bool is_pending() const { return word == 0 || is_opening(); }
  [[nodiscard]] SIMT_FN std::uint32_t span() const { return word - 1; }
};

/// A ticket, and what the ring has for it.
struct Draw {
  Ticket ticket;
  RingEntry entry;
};

/// A cursor's word: the next ticket, above an estimate of the blocks that have been freed behind it
/// since it last went back. The estimate has a sign, as a race may leave it a little below zero. It
/// moves in even steps, and is odd once the cursor has gone back.
struct Cursor {
  std::uint64_t word;

  SIMT_FN static Cursor at(std::uint32_t ticket) { return {std::uint64_t{ticket} << 32}; }

  [[nodiscard]] SIMT_FN bool has_gone_back() const { return (word & 1) != 0; }
  [[nodiscard]] SIMT_FN std::int32_t freed() const { return static_cast<std::int32_t>(word); }
  [[nodiscard]] SIMT_FN std::uint32_t ticket() const {
    return static_cast<std::uint32_t>((word + (1U << 31)) >> 32);
  }
};

/// By thread block and not by SM, so that a launch which is repeated asks the same of each shard
/// again, and finds the spans that it left there.
SIMT_FN std::uint32_t own_shard(const Layout& heap) {
  return simt::block_diagonal() & heap.shard_mask;
}

/// The tickets of one class for some of the thread blocks, and the ring that names their spans.
/// The cursor goes up through the spans, and back to the lowest freed block once most behind it are
/// free. So spans keep their class from one use to the next, and few are in use.
class Shard {
 public:
  /// So that tickets fit in 32 bits.
  static constexpr std::uint32_t most_numbers = (1U << 16) - 1;

  SIMT_FN Shard(const Layout& heap, const SizeClass& size_class, std::uint32_t index)
      : heap_(heap),
        size_class_(size_class),
        index_(index),
        counter_(heap.counter(index, size_class.index)) {}

  [[nodiscard]] SIMT_FN const SizeClass& size_class() const { return size_class_; }
  [[nodiscard]] SIMT_FN std::uint64_t* cursor() const { return heap_.cursor(counter_); }
  [[nodiscard]] SIMT_FN ShardHints* hints() const { return heap_.hints(counter_); }
  [[nodiscard]] SIMT_FN std::uint32_t* entry(std::uint32_t number) const {
    return heap_.ring_entry(counter_, number);
  }
  [[nodiscard]] SIMT_FN SpanState label(std::uint32_t number) const {
    return SpanState::labelled(size_class_.granules, index_, number);
  }

  /// One atomic for the `group` of lanes that want this class.
  template <class Lanes>
  [[nodiscard]] SIMT_FN Draw draw(Lanes warp, Lanes group) const {
    // Collectives are over all the lanes here: one for each class would run once for each class.
    const Cursor seen{
        warp.shuffle(group.leads() ? simt::fetch_add(cursor(), Cursor::at(group.size()).word) : 0,
                     group.leader())};
    const std::uint32_t ticket = seen.ticket() + group.rank();
    std::uint32_t number = simt::divide_small(ticket, size_class_.capacity);
    std::uint32_t position = ticket - number * size_class_.capacity;
    if (position <= group.rank() || position >= size_class_.capacity) {
      // The quick division may have been off.
      number = ticket / size_class_.capacity;
      position = ticket - number * size_class_.capacity;
      // Not when the cursor goes back: in a burst of frees, that would lose the lowest of them.
      if (position == 0 && seen.freed() <= 1) simt::store(&hints()->lowest_freed, 0);
      // The span starts among these tickets. If they are new, nobody has opened it.
      if (position <= group.rank() && !seen.has_gone_back() && number <= heap_.ring_mask)
        return {{number, position}, {0}};
    }
    return {{number, position}, {simt::load(entry(number))}};
  }

  /// Waits until no lane's entry is pending, or an opener has stalled. No lane of `warp` may have a
  /// span still to open.
  template <class Lanes>
  [[nodiscard]] SIMT_FN RingEntry await(Lanes warp, std::uint32_t number, RingEntry seen) const {
    // About a millisecond on a GPU, and far more than an opener's longest search.
    constexpr unsigned patience = 2048;
    SIMT_ROLLED
    for (unsigned polls = 0; polls < patience && warp.ballot(seen.is_pending()) != 0; ++polls) {
      // Quicker polls would only be in the opener's way.
      simt::pause("a turnstile span to be opened", 100);
      if (seen.is_pending()) seen.word = simt::load(entry(number));
    }
    return seen;
  }

  /// Whether about half a span of them lie behind the cursor.
  [[nodiscard]] SIMT_FN bool has_freed_blocks() const {
    return Cursor{simt::load(cursor())}.freed() >
           static_cast<std::int32_t>(size_class_.capacity / 2);
  }

  /// Passes over the remaining tickets of a span.
  SIMT_FN void skip(std::uint32_t number) const {
    const Cursor seen{simt::load(cursor())};
    const std::uint32_t passed = seen.ticket() - number * size_class_.capacity;
    if (passed >= size_class_.capacity) return;
    simt::fetch_max(cursor(), seen.word + Cursor::at(size_class_.capacity - passed).word);
  }

  /// For a ticket that gets no span: goes back to the freed blocks, or else stays at that span.
  SIMT_FN void hold_back(std::uint32_t number) const {
    const std::uint32_t first = number < most_numbers ? number * size_class_.capacity : 0;
    go_back_to(simt::min(first, ~simt::load(&hints()->lowest_freed)));
  }

  /// log2 of the blocks for which one stands, in the estimate of those that have been freed.
  SIMT_FN static unsigned sample_shift(const Layout& heap, std::uint32_t granules) {
    // About four to a span, and at most one in eight.
    const unsigned blocks_shift = heap.span_shift - 4 - simt::highest_bit(granules);
    return simt::max(blocks_shift, 5U) - 2;
  }

  /// One block in each row is in the sample. A hash picks it, since programs free in patterns.
  SIMT_FN static bool is_sample(unsigned shift, std::uint32_t span, std::uint32_t position) {
    const std::uint32_t hash = (span * 521 + (position >> shift)) * 0x9e3779b1U;
    return (hash ^ position << (32 - shift)) >> (32 - shift) == 0;
  }

  /// A block has been freed that is in the sample, or that has `emptied` its span, or both. It is
  /// `in_bulk` if half a warp has freed blocks of the span together.
  SIMT_FN void count_freed(Ticket ticket, bool is_sample, bool emptied, bool in_bulk) const {
    const std::int32_t row = sample_weight();
    const std::int32_t weight = is_sample ? row : 0;
    // The first of its row. Were the cursor to go back to the sample itself, a program that keeps
    // the first of its blocks would lose a row each time.
    const std::uint32_t own =
        ticket.number * size_class_.capacity + (emptied ? 0 : ticket.position & -row);
    const Cursor seen{simt::fetch_add(cursor(), weight)};
    const std::uint32_t before = ~simt::fetch_max(&hints()->lowest_freed, ~own);
    const std::uint32_t highest = simt::load(&hints()->highest_freed);
    if (own >= seen.ticket()) {
      // The cursor will come to it anyway.
      if (is_sample) simt::add_to(cursor(), -weight);
      return;
    }
    const std::uint32_t lowest = simt::min(own, before);
    // The stretch that must be mostly free ends at the cursor. Where whole warps free their blocks,
    // it may end with the highest of those, so the tickets follow frees that come about in order.
    std::uint32_t end = seen.ticket();
    if (end - lowest <= cached_spans * size_class_.capacity) {
      simt::raise_to(&hints()->highest_freed, own + row);
      const std::uint32_t frontier = simt::max(highest, own);
      if (in_bulk) end = simt::min(end, simt::max(frontier, lowest + (end - lowest) / 3));
    }
    // Only the free that tips the balance goes back, or one that finds a lower place, or now and
    // then another in case a race hid the moment. If all did, tickets that are drawn meanwhile
    // would be drawn again.
    const bool tips = !is_due(seen.freed() - row, end, before) || (seen.freed() & row * 7) == 0;
    if ((own < before || (is_sample && tips)) && is_due(seen.freed(), end, lowest)) {
      go_back_to(lowest);
    } else if (emptied && seen.ticket() - own <= size_class_.capacity) {
      // Its latest blocks are all gone, so less will do.
      const bool all_the_way = is_due(2 * seen.freed(), own, lowest) || lowest == own;
      go_back_to(all_the_way ? lowest : own, all_the_way ? 0 : simt::max(seen.freed(), 0));
    }
  }

 private:
  /// A cursor that goes round no more spans than this may go back early. More of its blocks are
  /// then in the L2 cache, but its tickets meet more live ones, which costs more with small spans.
  static constexpr std::uint32_t cached_spans = 4;

  /// Three quarters free. Sooner, and the tickets would catch up with blocks that are about to go.
  SIMT_FN static bool is_due(std::int32_t freed, std::uint32_t end, std::uint32_t lowest) {
    const std::uint32_t behind = end - lowest;
    return freed > 1 && lowest < end && static_cast<std::uint32_t>(freed) >= behind - behind / 4;
  }

  [[nodiscard]] SIMT_FN std::int32_t sample_weight() const {
    return 1 << sample_shift(heap_, size_class_.granules);
  }

  SIMT_FN void go_back_to(std::uint32_t ticket, std::uint32_t freed = 0) const {
    simt::lower_to(cursor(), Cursor::at(ticket).word | freed | 1);
    simt::store(&hints()->highest_freed, 0);
  }

  const Layout& heap_;
  SizeClass size_class_;
  std::uint32_t index_;
  std::uint32_t counter_;
};

/// A shard and a class in one word, for calls that are not inlined.
struct ShardKey {
  std::uint32_t word;

  SIMT_FN static ShardKey of(std::uint32_t granules, std::uint32_t shard) {
    return {granules << 5 | shard};
  }

  [[nodiscard]] SIMT_FN std::uint32_t granules() const { return word >> 5; }
  [[nodiscard]] SIMT_FN std::uint32_t shard() const { return word % 32; }
  [[nodiscard]] SIMT_FN SpanState label(std::uint32_t number) const {
    return SpanState::labelled(granules(), shard(), number);
  }
  [[nodiscard]] SIMT_FN Shard in(const Layout& heap) const {
    return {heap, heap.size_class(granules()), shard()};
  }
};

}  // namespace gpumalloc::turnstile
