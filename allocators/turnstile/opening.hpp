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

  /// Two trips to memory at most, before the last quarter of the heap. May return `not_known`.
  [[nodiscard]] SIMT_FN std::uint32_t open_quickly() const {
    const std::uint32_t vacant = vacant_rows(1, rows() * 3 / 4);
    std::uint32_t span = span_at(0);
    if (!heap_.pool.take(span)) {
      if (vacant == 0) return not_known;
      span = span_at(1 + simt::lowest_bit(vacant));
      if (!heap_.pool.take(span)) return not_known;
    }
    return open(span);
  }

  /// Returns the span, or `no_span`. An opener that has just looked for freed blocks itself passes
  /// false, so that blocks whose freeing has stalled cannot keep everybody from the pool.
  [[nodiscard]] SIMT_FN std::uint32_t open_carefully(bool may_reuse) const {
    const std::uint32_t seed =
        simt::scramble(number_ << 12 ^ size_class_.index << 5 ^ shard_.index());
    const std::uint32_t span = may_reuse && should_reuse(seed) ? no_span : take_any(seed);
    if (span != no_span) return open(span);
    shard_.publish(number_, no_span);
    return no_span;
  }

 private:
  static constexpr std::uint32_t batch_rows = 5;

  [[nodiscard]] SIMT_FN std::uint32_t first_word() const {
    return heap_.last_pool_word - shard_.index();
  }
  [[nodiscard]] SIMT_FN std::uint32_t rows() const {
    return (first_word() >> heap_.shard_shift) + 1;
  }
  [[nodiscard]] SIMT_FN std::uint32_t word_at(std::uint32_t row) const {
    return first_word() - (row << heap_.shard_shift);
  }
  /// Small classes open seldom, and take turns between a few columns, whose memory may still be in
  /// the cache. Large ones have many openers at once, and use them all.
  [[nodiscard]] SIMT_FN std::uint32_t column() const {
    constexpr unsigned log2_tickets_in_flight = 14;
    const std::uint32_t turns = (1U << log2_tickets_in_flight) - 1;
    return ((number_ & (turns >> simt::highest_bit(size_class_.capacity) | 1)) +
            2 * size_class_.index + size_class_.index / 16) %
           32;
  }
  [[nodiscard]] SIMT_FN std::uint32_t span_at(std::uint32_t row) const {
    return word_at(row) * 32 + column();
  }

  /// A bit for each of a batch of rows, below `end`, that has this opener's column in the pool.
  [[nodiscard]] SIMT_FN std::uint32_t vacant_rows(std::uint32_t first, std::uint32_t end) const {
    std::uint32_t vacant = 0;
    for (std::uint32_t step = 0; step < batch_rows; ++step) {
      const std::uint32_t bits =
          first + step < end ? simt::load(heap_.pool.words + word_at(first + step)) : 0;
      vacant |= (bits >> column() & 1) << step;
    }
    return vacant;
  }

  [[nodiscard]] SIMT_FN std::uint32_t take_any(std::uint32_t seed) const {
    SIMT_ROLLED
    for (std::uint32_t row = 1;; seed = simt::scramble(seed + 1)) {
      std::uint32_t span = 0;
      if (row < rows()) {
        const std::uint32_t vacant = vacant_rows(row, rows());
        row += vacant != 0 ? simt::lowest_bit(vacant) + 1 : batch_rows;
        if (vacant == 0) continue;
        span = span_at(row - 1);
      } else {
        span = heap_.pool.pick(seed);
        if (span == SpanSet::none) return no_span;
      }
      if (heap_.pool.take(span)) return span;
    }
  }

  /// Reuse is several times slower than a new span. But the last quarter of the heap is kept for
  /// classes that have no freed blocks, so that survivors cannot spread over all of it.
  [[nodiscard]] SIMT_FN bool should_reuse(std::uint32_t seed) const {
    if (simt::count_bits(simt::load(heap_.pool.words + word_at(rows() * 3 / 4))) >= 16)
      return false;
    SIMT_ROLLED
    for (;;) {
      const std::uint32_t span = heap_.offered(size_class_.index).pick(seed);
      if (span == SpanSet::none) return false;
      // An offer with no room has been withdrawn, and is not picked again.
      if (room_in(heap_, size_class_, span) != 0) return true;
    }
  }

  [[nodiscard]] SIMT_FN std::uint32_t open(std::uint32_t span) const {
    // An addition, because a stale ticket may have raised the count for a moment.
    simt::fetch_add(heap_.state(span),
                    SpanState::format(size_class_.granules, shard_.tickets_in(number_)));
    // Release: whoever learns of the span must find it formatted, and its last owner finished.
    simt::fence<simt::release>();
    shard_.publish(number_, span);
    heap_.opened.insert(span);
    return span;
  }

  const Layout& heap_;
  SizeClass size_class_;
  Shard shard_;
  std::uint32_t number_;
};

}  // namespace gpumalloc::turnstile
