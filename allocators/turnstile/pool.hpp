#pragma once

#include <cstdint>

#include "allocators/turnstile/layout.hpp"
#include "simt/atomic.hpp"

namespace gpumalloc::turnstile {

/// The spans that nobody uses. Classes take them from the top of the heap, and runs from the
/// bottom, which keeps the rest in one piece. Takers acquire; those who put back release first.
class Pool {
 public:
  SIMT_FN explicit Pool(const Layout& heap) : heap_(heap) {}

  /// All of the spans that `bits` names in the word of `span`, or none.
  [[nodiscard]] SIMT_FN bool take(std::uint32_t span, std::uint32_t bits) const {
    const std::uint32_t got = simt::fetch_and<simt::acquire>(word(span), ~bits) & bits;
    if (got == bits) {
      simt::add_to(heap_.pool().size_word, 0 - simt::count_bits(bits));
    } else if (got != 0) {
      simt::fetch_or(word(span), got);
    }
    return got == bits;
  }
  [[nodiscard]] SIMT_FN bool take(std::uint32_t span) const {
    return take(span, SpanSet::bit(span));
  }

  SIMT_FN void put_back(std::uint32_t span, std::uint32_t bits) const {
    simt::fetch_or(word(span), bits);
    simt::fetch_add(heap_.pool().size_word, simt::count_bits(bits));
    return_turn(heap_.last_span() - (span / 32 * 32 + simt::highest_bit(bits)));
  }
  SIMT_FN void put_back(std::uint32_t span) const { put_back(span, SpanSet::bit(span)); }

  /// About how far down from the top the classes reach.
  [[nodiscard]] SIMT_FN std::uint32_t extent() const {
    return simt::min(simt::load(cursor()), heap_.plan.spans);
  }

  /// Turns count the spans from the top, so that hundreds of openers each try for another one.
  [[nodiscard]] SIMT_FN std::uint32_t draw_turn() const { return simt::fetch_add(cursor(), 1); }

  SIMT_FN void return_turn(std::uint32_t turn) const {
    simt::fetch_min(cursor(), simt::min(turn, heap_.plan.spans));
  }

  /// The span whose turn it is, or else the next one down. May return `no_span`.
  [[nodiscard]] SIMT_FN std::uint32_t take_highest() const {
    const std::uint32_t last = heap_.last_span();
    SIMT_ROLLED
    for (unsigned patience = 64; patience > 0 && heap_.pool().size() > 0; --patience) {
      const std::uint32_t turn = draw_turn();
      if (turn <= last && take(last - turn)) return last - turn;
      const std::uint32_t span =
          heap_.pool().near(turn <= last ? last - turn : last, last).highest();
      if (span == no_span) break;
      const std::uint32_t next_turn = last - span + 1;
      if (next_turn > turn) {
        simt::fetch_max(cursor(), next_turn);
      } else {
        return_turn(next_turn);
      }
      if (take(span)) return span;
    }
    return_turn(heap_.plan.spans);
    return no_span;
  }

  [[nodiscard]] SIMT_FN std::uint32_t* word(std::uint32_t span) const {
    return heap_.pool().words + span / 32;
  }

 private:
  [[nodiscard]] SIMT_FN std::uint32_t* cursor() const { return &heap_.tallies()->pool_cursor; }

  const Layout& heap_;
};

}  // namespace gpumalloc::turnstile
