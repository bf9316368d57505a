#pragma once

#include <cstdint>

#include "allocators/turnstile/layout.hpp"
#include "allocators/turnstile/reuse.hpp"
#include "simt/atomic.hpp"

// Choosing the span that a shard's next tickets lead to.
namespace gpumalloc::turnstile {

/// In place of a span: the ticket holders are to reuse freed blocks.
inline constexpr std::uint32_t no_span = most_spans + 1;

/// A shard's view of the pool: every `shards`-th word is a row, counted from the top of the heap,
/// since runs fill it from the bottom. Each opener goes down a column of its own, so that hundreds
/// can open at once without meeting, and spans in use stay together in the first rows.
class PoolRows {
 public:
  SIMT_FN PoolRows(const Layout& heap, std::uint32_t shard)
      : first_word_(heap.last_pool_word - shard), shift_(heap.shard_shift) {}

  [[nodiscard]] SIMT_FN std::uint32_t count() const { return (first_word_ >> shift_) + 1; }
  [[nodiscard]] SIMT_FN std::uint32_t word(std::uint32_t row) const {
    return first_word_ - (row << shift_);
  }

 private:
  std::uint32_t first_word_;
  std::uint32_t shift_;
};

/// Reuse is slower than a new span, but stops survivors from spreading over the heap. So it is
/// ignored while the heap is half empty, preferred where a glance finds plenty of it after that,
/// and always preferred in the last quarter.
SIMT_FN bool should_reuse(const Layout& heap, PoolRows rows, unsigned size_class,
                          std::uint32_t seed) {
  const auto crowded = [&](std::uint32_t row) {
    return simt::count_bits(simt::load(heap.pool.words + rows.word(row))) < 16;
  };
  const bool half_full = crowded(rows.count() / 2);
  const bool nearly_full = crowded(rows.count() * 3 / 4);
  if (!half_full && !nearly_full) return false;
  SIMT_ROLLED
  for (;;) {
    const std::uint32_t span = heap.offered(size_class).pick(seed, nearly_full ? ~0U : 2);
    if (span == SpanSet::none) return false;
    // An offer with no room has been withdrawn, and is not picked again.
    if (const std::uint32_t room = room_in(heap, size_class, span); room != 0) {
      return nearly_full || room * granules_of(size_class) >= heap.span_granules / 8;
    }
  }
}

/// The rest of `take_span`.
SIMT_FN std::uint32_t take_span_below(const Layout& heap, unsigned size_class, std::uint32_t shard,
                                      std::uint32_t column, std::uint32_t seed) {
  const PoolRows rows(heap, shard);
  const SpanSet pool = heap.pool;
  if (should_reuse(heap, rows, size_class, seed)) return no_span;

  constexpr std::uint32_t batch = 4;
  SIMT_ROLLED
  for (std::uint32_t first = 1; first < rows.count(); first += batch) {
    std::uint32_t vacant = 0;
    for (std::uint32_t step = 0; step < batch; ++step) {
      const std::uint32_t row = simt::min(first + step, rows.count() - 1);
      vacant |= (simt::load(pool.words + rows.word(row)) >> column & 1) << step;
    }
    while (vacant != 0) {
      const std::uint32_t row = simt::min(first + simt::pop_bit(vacant, 0), rows.count() - 1);
      if (pool.take(rows.word(row) * 32 + column)) return rows.word(row) * 32 + column;
    }
  }

  SIMT_ROLLED
  for (;; seed = simt::scramble(seed + 1)) {
    const std::uint32_t span = pool.pick(seed);
    if (span == SpanSet::none) return no_span;
    if (pool.take(span)) return span;
  }
}

/// Takes an empty span for the shard's `number`-th opening, or returns `no_span`.
SIMT_FN std::uint32_t take_span(const Layout& heap, unsigned size_class, std::uint32_t shard,
                                std::uint32_t number) {
  const std::uint32_t column = (number + size_class) % 32;
  const std::uint32_t first_choice = PoolRows(heap, shard).word(0) * 32 + column;
  if (heap.pool.take(first_choice)) return first_choice;
  return take_span_below(heap, simt::opaque(size_class), shard, column,
                         simt::scramble(number << 12 ^ size_class << 5 ^ shard));
}

}  // namespace gpumalloc::turnstile
