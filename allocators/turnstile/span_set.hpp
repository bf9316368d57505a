#pragma once

#include <cstdint>

#include "simt/atomic.hpp"
#include "simt/bits.hpp"

namespace gpumalloc::turnstile {

enum class Search : std::uint8_t {
  quick,     ///< Follows the hint, and so may overlook members.
  thorough,  ///< Reads the whole set, and mends the hint.
  unhinted,  ///< Reads the whole of a set whose hint is never followed.
};

/// A bit for each span. Every operation but `take` is relaxed; callers order them.
///
/// Batches of its words are dealt into 32 groups, and a hint has a bit for each group that is
/// likely to have members. A race can clear a bit wrongly; a thorough search sets it again.
struct SpanSet {
  /// Words that a search loads together, so that an empty stretch costs one round trip.
  static constexpr std::uint32_t batch_words = 4;
  /// The hint stands this far before the words, in a sector of the cache to itself.
  static constexpr std::uint32_t hint_words = 8;
  static constexpr std::uint32_t none = ~0U;

  std::uint32_t* words;
  std::uint32_t batches;
  std::uint32_t all_groups;  ///< A bit for each that has a batch.

  SIMT_FN static std::uint32_t bit(std::uint32_t span) { return 1U << span % 32; }

  [[nodiscard]] SIMT_FN std::uint32_t* hint() const { return words - hint_words; }

  SIMT_FN void insert(std::uint32_t span) const { insert(span / 32, bit(span)); }
  SIMT_FN void insert(std::uint32_t word, std::uint32_t bits) const {
    simt::fetch_or(words + word, bits);
    simt::fetch_or(hint(), bit(word / batch_words));
  }
  /// For a set whose every search is `unhinted`.
  SIMT_FN void insert_unhinted(std::uint32_t span) const {
    simt::fetch_or(words + span / 32, bit(span));
  }
  SIMT_FN void erase(std::uint32_t span) const { simt::fetch_and(words + span / 32, ~bit(span)); }

  /// Acquire, so that what the caller then does to the span follows what its last owner did.
  [[nodiscard]] SIMT_FN bool take(std::uint32_t span) const {
    return (simt::fetch_and<simt::acquire>(words + span / 32, ~bit(span)) & bit(span)) != 0;
  }

  /// Some member, or `none`. The seed decides which, so that searchers spread out.
  [[nodiscard]] SIMT_FN std::uint32_t pick(std::uint32_t seed, Search search) const {
    std::uint32_t groups = search == Search::quick ? simt::load(hint()) : all_groups;
    SIMT_ROLLED
    while (groups != 0) {
      const unsigned group =
          simt::nth_bit(groups, simt::multiply_high(seed, simt::count_bits(groups)));
      const std::uint32_t span = pick_in(group, simt::opaque(seed));
      if (span != none) {
        if (search == Search::thorough) simt::fetch_or(hint(), bit(span / 32 / batch_words));
        return span;
      }
      if (search == Search::quick) simt::clear_bits(hint(), bit(group));
      groups ^= bit(group);
    }
    return none;
  }

 private:
  /// From the top down, which leaves the bottom of the pool to runs.
  [[nodiscard]] SIMT_FN std::uint32_t pick_in(unsigned group, std::uint32_t seed) const {
    SIMT_ROLLED
    for (std::uint32_t batch = (batches - 1 - group) / 32 * 32 + group; batch < batches;) {
      std::uint32_t rows = occupied(batch);
      if (rows == 0) {
        batch -= 32;
        continue;
      }
      const std::uint32_t word = batch * batch_words + simt::pop_bit(rows, seed % batch_words);
      std::uint32_t bits = simt::load(words + word);
      if (bits != 0) return word * 32 + simt::pop_bit(bits, seed / batch_words % 32);
    }
    return none;
  }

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
