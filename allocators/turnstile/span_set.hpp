#pragma once

#include <cstdint>

#include "simt/atomic.hpp"
#include "simt/bits.hpp"

namespace gpumalloc::turnstile {

inline constexpr std::uint32_t no_span = ~0U;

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

/// Hands out a set's members from the top of the heap down. Turns count the spans from the top, so
/// that hundreds of openers each try for another one.
class Turns {
 public:
  SIMT_FN Turns(SpanSet set, std::uint32_t* next, std::uint32_t spans)
      : set_(set), next_(next), spans_(spans) {}

  /// About how many spans from the top are not members.
  [[nodiscard]] SIMT_FN std::uint32_t passed() const {
    return simt::min(simt::load(next_), spans_);
  }

  [[nodiscard]] SIMT_FN std::uint32_t draw() const { return simt::fetch_add(next_, 1); }

  SIMT_FN void give_back(std::uint32_t turn) const {
    simt::lower_to(next_, simt::min(turn, spans_));
  }
  /// For a span that has joined the set.
  SIMT_FN void go_back_to(std::uint32_t span) const { simt::lower_to(next_, spans_ - 1 - span); }

  /// For a turn that got no span: the next member, after which the turns go on. May be `no_span`.
  [[nodiscard]] SIMT_FN std::uint32_t search_from(std::uint32_t turn) const {
    const std::uint32_t last = spans_ - 1;
    const std::uint32_t span = set_.near(turn <= last ? last - turn : last, last).highest();
    const std::uint32_t next_turn = span != no_span ? spans_ - span : spans_;
    if (span != no_span && next_turn > turn) {
      simt::raise_to(next_, next_turn);
    } else {
      give_back(next_turn);
    }
    return span;
  }

 private:
  SpanSet set_;
  std::uint32_t* next_;
  std::uint32_t spans_;
};

}  // namespace gpumalloc::turnstile
