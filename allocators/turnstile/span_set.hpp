#pragma once

#include <cstdint>

#include "simt/atomic.hpp"
#include "simt/bits.hpp"

namespace gpumalloc::turnstile {

/// A bit for each span. Every operation but `take` is relaxed; callers fence.
struct SpanSet {
  /// Words that a search loads together, so that an empty stretch costs one round trip.
  static constexpr std::uint32_t batch_words = 4;
  static constexpr std::uint32_t none = ~0U;

  std::uint32_t* words;
  std::uint32_t batches;

  SIMT_FN static std::uint32_t bit(std::uint32_t span) { return 1U << span % 32; }

  SIMT_FN void insert(std::uint32_t span) const { simt::fetch_or(words + span / 32, bit(span)); }
  SIMT_FN void erase(std::uint32_t span) const { simt::fetch_and(words + span / 32, ~bit(span)); }

  /// Acquire, so that what the caller then does to the span follows what its last owner did.
  [[nodiscard]] SIMT_FN bool take(std::uint32_t span) const {
    return (simt::fetch_and<simt::acquire>(words + span / 32, ~bit(span)) & bit(span)) != 0;
  }

  /// Some member, or `none`. The seed decides which, so that searchers spread out.
  [[nodiscard]] SIMT_FN std::uint32_t pick(std::uint32_t seed) const {
    std::uint32_t batch = simt::multiply_high(seed, batches);
    SIMT_ROLLED
    for (std::uint32_t left = batches; left > 0;) {
      std::uint32_t rows = occupied(batch);
      if (rows == 0) {
        --left;
        batch = batch + 1 == batches ? 0 : batch + 1;
        continue;
      }
      const std::uint32_t word = batch * batch_words + simt::pop_bit(rows, seed % batch_words);
      std::uint32_t bits = simt::load(words + word);
      if (bits != 0) return word * 32 + simt::pop_bit(bits, seed / batch_words % 32);
    }
    return none;
  }

  [[nodiscard]] SIMT_FN bool empty() const { return pick(0) == none; }

 private:
  /// A bit for each of the batch's words that is not zero.
  [[nodiscard]] SIMT_FN std::uint32_t occupied(std::uint32_t batch) const {
    const std::uint32_t* first = words + std::size_t{batch} * batch_words;
    std::uint32_t found = 0;
    for (std::uint32_t row = 0; row < batch_words; ++row) {
      found |= simt::load(first + row) != 0 ? 1U << row : 0;
    }
    return found;
  }
};

}  // namespace gpumalloc::turnstile
