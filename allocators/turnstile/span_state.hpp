#pragma once

#include <cstdint>

#include "allocators/info.hpp"
#include "simt/bits.hpp"

namespace gpumalloc::turnstile {

/// One word that says what a span holds.
///
///     | number: 18 | block size in granules: 14 | shard: 5 | count: 27 |
///
/// The count is of live blocks and of claims under way. The rest, the span's label, changes only
/// while the count is zero, so whoever has raised the count knows that the size it saw will stay. A
/// label of zero means that the span is in the pool or is part of a run.
struct SpanState {
  std::uint64_t word;

  /// With a count of zero.
  SIMT_FN static SpanState labelled(std::uint32_t granules, std::uint32_t shard,
                                    std::uint32_t number) {
    return {std::uint64_t{number << size_bits | granules} << 32 | shard << count_bits};
  }

  [[nodiscard]] SIMT_FN std::uint32_t count() const { return low() % (1U << count_bits); }
  [[nodiscard]] SIMT_FN std::uint32_t shard() const { return low() >> count_bits; }
  [[nodiscard]] SIMT_FN std::uint32_t granules() const { return high() % (1U << size_bits); }
  /// Its place among the spans that its shard has for its class.
  [[nodiscard]] SIMT_FN std::uint32_t number() const { return high() >> size_bits; }

  [[nodiscard]] SIMT_FN bool has_label_of(SpanState other) const {
    return high() == other.high() && (low() ^ other.low()) < 1U << count_bits;
  }

  /// Without runs.
  [[nodiscard]] SIMT_FN std::uint64_t live_bytes() const {
    return std::uint64_t{count()} * granules() * granule_bytes;
  }

  [[nodiscard]] SIMT_FN bool is_idle() const { return granules() != 0 && count() == 0; }

  [[nodiscard]] SIMT_FN bool has_room(std::uint32_t span_granules) const {
    // The minimum keeps the product within 32 bits.
    return granules() != 0 && (simt::min(count(), span_granules) + 1) * granules() <= span_granules;
  }

 private:
  static constexpr unsigned count_bits = 27;
  static constexpr unsigned size_bits = 14;

  [[nodiscard]] SIMT_FN std::uint32_t low() const { return static_cast<std::uint32_t>(word); }
  [[nodiscard]] SIMT_FN std::uint32_t high() const {
    return static_cast<std::uint32_t>(word >> 32);
  }
};

}  // namespace gpumalloc::turnstile
