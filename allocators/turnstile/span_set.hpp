#pragma once

#include <cstdint>

#include "simt/atomic.hpp"
#include "simt/bits.hpp"

namespace gpumalloc::turnstile {

inline constexpr std::uint32_t no_span = ~0U;

/// Where a search starts that has lost its first `tries` from `span`. Those who lose again and
/// again are many, and spread out.
SIMT_FN std::uint32_t detour(std::uint32_t span, unsigned tries, std::uint32_t seed,
                             std::uint32_t spans) {
  if (tries < 2) return span;
  return (span + spans - (seed >> 8) % simt::min(4U << 2 * tries, spans)) % spans;
}

/// A bit for each span, and the number of members. Both are exact whenever no change is under way.
struct SpanSet {
  /// Words that a search loads together, so that an empty stretch costs one round trip.
  static constexpr std::uint32_t batch_words = 4;

  std::uint32_t* words;
  std::uint32_t* size_word;

  /// The members that one word holds.
  struct Members {
    std::uint32_t first_span;
    std::uint32_t bits;

    [[nodiscard]] SIMT_FN std::uint32_t highest() const {
      return bits != 0 ? first_span + simt::highest_bit(bits) : no_span;
    }
    [[nodiscard]] SIMT_FN std::uint32_t any(std::uint32_t seed) const {
      if (bits == 0) return no_span;
      return first_span + simt::nth_bit(bits, simt::multiply_high(seed, simt::count_bits(bits)));
    }
  };

  SIMT_FN static std::uint32_t bit(std::uint32_t span) { return 1U << span % 32; }

  /// Below zero if a span's leaving has overtaken its joining.
  [[nodiscard]] SIMT_FN std::int32_t size() const {
    return static_cast<std::int32_t>(simt::load(size_word));
  }

  /// Records that a span has joined or left. These commute, so the threads that report a span's
  /// changes need no order among them.
  SIMT_FN void flip(std::uint32_t span, bool joined) const {
    simt::flip_bits(words + span / 32, bit(span));
    simt::add_to(size_word, joined ? 1U : ~0U);
  }

  /// The nearest word that has members, from that of `span` downwards and then from that of
  /// `last_span`. No bits if the set is empty.
  [[nodiscard]] SIMT_FN Members near(std::uint32_t span, std::uint32_t last_span) const {
    auto word = static_cast<std::int32_t>(span / 32);
    bool wrapped = false;
    SIMT_ROLLED
    for (;;) {
      std::uint32_t batch[batch_words];
      for (std::int32_t row = 0; row < std::int32_t{batch_words}; ++row) {
        batch[row] = row <= word ? simt::load(words + word - row) : 0;
      }
      Members found{0, 0};
      for (std::int32_t row = batch_words - 1; row >= 0; --row) {
        if (batch[row] != 0) found = {static_cast<std::uint32_t>(word - row) * 32, batch[row]};
      }
      word -= std::int32_t{batch_words};
      if (found.bits != 0 || (wrapped && word < 0)) return found;
      if (word < 0) {
        word = static_cast<std::int32_t>(last_span / 32);
        wrapped = true;
      }
    }
  }
};

}  // namespace gpumalloc::turnstile
