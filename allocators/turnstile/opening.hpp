#pragma once

#include <cstdint>

#include "allocators/turnstile/layout.hpp"
#include "allocators/turnstile/reuse.hpp"
#include "allocators/turnstile/shard.hpp"
#include "simt/atomic.hpp"

namespace gpumalloc::turnstile {

/// The work of whoever holds a span's first ticket: to choose the span and publish it.
///
/// A shard sees every `shards`-th word of the pool as a row, counted from the top of the heap,
/// since runs fill it from the bottom. Each opener goes down a column of its own, so hundreds can
/// open at once without meeting, and the spans in use stay together in the first rows.
class Opener {
 public:
  SIMT_FN Opener(const Layout& heap, const SizeClass& size_class, const Shard& shard,
                 std::uint32_t number)
      : heap_(heap), size_class_(size_class), shard_(shard), number_(number) {}

  /// Looks only in the first rows. May return `not_known`.
  [[nodiscard]] SIMT_FN std::uint32_t open_quickly() const {
    // A shard's warps wait for this, so each look at a set shares its trip with a try for a span.
    const Glance pooled = glance(heap_.pool);
    std::uint32_t span = span_at(0);
    if (!heap_.pool.take(span)) {
      const std::uint32_t vacant = vacant_rows(pooled);
      const Glance offers = glance(heap_.offered(size_class_.index));
      span = take_first_of(vacant);
      if (is_littered(offers)) {
        if (span != not_known) heap_.pool.insert(span);
        return reopen(offers);
      }
      if (span == not_known) return not_known;
    }
    return open(span);
  }

  /// Returns the span, or `no_span`. An opener that has just looked for freed blocks itself passes
  /// false, so that blocks whose freeing has stalled cannot keep everybody from the pool.
  [[nodiscard]] SIMT_FN std::uint32_t open_carefully(bool may_reuse) const {
    const std::uint32_t seed =
        simt::scramble(number_ << 12 ^ size_class_.index << 5 ^ shard_.index());
    const bool crowded = is_crowded();
    if (may_reuse && crowded && has_offer(seed)) return decline();
    // The column's first quarter is nearly always taken, and in a crowded heap so is the rest.
    const std::uint32_t span = take_any(crowded ? rows() : rows() / 4, seed);
    return span != no_span ? open(span) : decline();
  }

 private:
  /// More would make malloc spill registers.
  static constexpr std::uint32_t rows_at_a_glance = 4;

  /// A set's words in the rows after the first.
  struct Glance {
    std::uint32_t rows[rows_at_a_glance];
  };

  [[nodiscard]] SIMT_FN std::uint32_t first_word() const {
    return heap_.last_pool_word - shard_.index();
  }
  [[nodiscard]] SIMT_FN std::uint32_t rows() const {
    return (first_word() >> heap_.shard_shift) + 1;
  }
  [[nodiscard]] SIMT_FN std::uint32_t word_at(std::uint32_t row) const {
    return first_word() - (row << heap_.shard_shift);
  }
  [[nodiscard]] SIMT_FN std::uint32_t column() const { return (number_ + size_class_.index) % 32; }
  [[nodiscard]] SIMT_FN std::uint32_t span_at(std::uint32_t row) const {
    return word_at(row) * 32 + column();
  }

  [[nodiscard]] SIMT_FN Glance glance(const SpanSet& set) const {
    Glance seen{};
    auto word = static_cast<std::int32_t>(simt::opaque(first_word()));
    for (std::uint32_t& row : seen.rows) {
      word -= 1 << heap_.shard_shift;
      if (word >= 0) row = simt::load(set.words + word);
    }
    return seen;
  }

  /// A bit for each row in sight that has this opener's column in the pool. The next row is worth
  /// a try unseen: it completes three quarters of the eight that a shard usually has.
  [[nodiscard]] SIMT_FN std::uint32_t vacant_rows(const Glance& pooled) const {
    std::uint32_t vacant = 2U << rows_at_a_glance;
    for (std::uint32_t row = 1; row <= rows_at_a_glance; ++row) {
      vacant |= (pooled.rows[row - 1] >> column() & 1) << row;
    }
    return vacant & simt::low_bits(rows() * 3 / 4);
  }

  /// May return `not_known`.
  [[nodiscard]] SIMT_FN std::uint32_t take_first_of(std::uint32_t vacant) const {
    SIMT_ROLLED
    for (; vacant != 0; vacant &= vacant - 1) {
      const std::uint32_t span = span_at(simt::lowest_bit(vacant));
      if (heap_.pool.take(span)) return span;
    }
    return not_known;
  }

  /// Down the column from `row`, then anywhere.
  [[nodiscard]] SIMT_FN std::uint32_t take_any(std::uint32_t row, std::uint32_t seed) const {
    SIMT_ROLLED
    for (;; ++row) {
      const std::uint32_t span =
          row < rows() ? span_at(row) : heap_.pool.pick(simt::scramble(seed + row), Search::quick);
      if (span == SpanSet::none) return no_span;
      if (heap_.pool.take(span)) return span;
    }
  }

  /// Whether survivors hold a whole row's worth of the spans in sight. Reuse waits for that, since
  /// it is slower than a new span, and in a busy heap many spans are partly free only on their way
  /// to being empty.
  SIMT_FN static bool is_littered(const Glance& offers) {
    unsigned spans = 0;
    for (const std::uint32_t row : offers.rows) spans += simt::count_bits(row);
    return spans >= 32;
  }

  /// The last quarter of the heap is kept for classes that have no freed blocks.
  [[nodiscard]] SIMT_FN bool is_crowded() const {
    return simt::count_bits(simt::load(heap_.pool.words + word_at(rows() * 3 / 4))) < 16;
  }

  [[nodiscard]] SIMT_FN bool has_offer(std::uint32_t seed) const {
    SIMT_ROLLED
    for (;;) {
      const std::uint32_t span = heap_.offered(size_class_.index).pick(seed, Search::quick);
      if (span == SpanSet::none) return false;
      // An offer with no room has been withdrawn, and is not picked again.
      if (room_in(heap_, size_class_, span) != 0) return true;
    }
  }

  [[nodiscard]] SIMT_FN std::uint32_t decline() const {
    shard_.publish(number_, no_span);
    return no_span;
  }

  [[nodiscard]] SIMT_FN std::uint32_t tickets() const { return shard_.tickets_in(number_); }

  [[nodiscard]] SIMT_FN std::uint32_t open(std::uint32_t span) const {
    // An addition, because a stale ticket may have raised the count for a moment. Acquire waits
    // for it to land, without the cost of a fence. A ticket holder that overtook it would skip the
    // span's other tickets, and the span would wait for them until the heap ran out. `announce`
    // needs it too.
    simt::fetch_add<simt::acquire>(heap_.state(span),
                                   SpanState::format(size_class_.granules, tickets()));
    return announce(span);
  }

  /// Gives a span with few survivors a new round of tickets, or declines. Its offer is left for
  /// whoever finds it stale.
  [[nodiscard]] SIMT_FN std::uint32_t reopen(const Glance& offers) const {
    std::uint32_t fullest_row = 0;
    std::uint32_t candidates = 0;
    for (std::uint32_t row = 1; row <= rows_at_a_glance; ++row) {
      if (simt::count_bits(offers.rows[row - 1]) <= simt::count_bits(candidates)) continue;
      fullest_row = row;
      candidates = offers.rows[row - 1];
    }
    SIMT_ROLLED
    for (unsigned patience = 6; patience > 0 && candidates != 0; --patience) {
      // Neighbours were filled together, so the next try is far from this one.
      const unsigned start = (column() + patience * 11) % 32;
      const std::uint32_t span = word_at(fullest_row) * 32 + simt::pop_bit(candidates, start);
      const SpanState state{simt::load(heap_.state(span))};
      // With the pool empty, this could hide the last room from a thread that has just revoked all.
      if (simt::load(heap_.pool.hint()) == 0) break;
      if (state.granules() == size_class_.granules && !state.open() &&
          state.count() <= size_class_.capacity / 4 &&
          simt::compare_and_swap<simt::acquire>(heap_.state(span), state.word,
                                                state.reopened(tickets())) == state.word) {
        return announce(span);
      }
    }
    return decline();
  }

  /// The caller has acquired through the span's state; `withdraw` says why.
  [[nodiscard]] SIMT_FN std::uint32_t announce(std::uint32_t span) const {
    shard_.publish(number_, span);
    heap_.opened.insert_unhinted(span);
    return span;
  }

  const Layout& heap_;
  SizeClass size_class_;
  Shard shard_;
  std::uint32_t number_;
};

}  // namespace gpumalloc::turnstile
