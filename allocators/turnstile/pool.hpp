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
    heap_.pool_turns().go_back_to(span / 32 * 32 + simt::highest_bit(bits));
  }
  SIMT_FN void put_back(std::uint32_t span) const { put_back(span, SpanSet::bit(span)); }

  /// The span whose turn it is, or else the next one down. May return `no_span`.
  [[nodiscard]] SIMT_FN std::uint32_t take_highest() const {
    const std::uint32_t last = heap_.last_span();
    SIMT_ROLLED
    for (unsigned patience = 64; patience > 0 && heap_.pool().size() > 0; --patience) {
      const std::uint32_t turn = heap_.pool_turns().draw();
      if (turn <= last && take(last - turn)) return last - turn;
      const std::uint32_t span = heap_.pool_turns().search_from(turn);
      if (span == no_span || take(span)) return span;
    }
    return no_span;
  }

  [[nodiscard]] SIMT_FN std::uint32_t* word(std::uint32_t span) const {
    return heap_.pool().words + span / 32;
  }

 private:
  const Layout& heap_;
};

}  // namespace gpumalloc::turnstile
