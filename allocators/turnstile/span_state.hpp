#pragma once

#include <cstdint>

#include "simt/function.hpp"

namespace gpumalloc::turnstile {

/// One word that says what a span holds, changed by adding the values made below.
///
///     | tickets left: 18, signed | block size in granules: 14 | revoked: 1 | count: 31 |
///
/// The count is of live blocks and of claims under way. The block size changes only while the count
/// is zero, so whoever has raised the count knows that the size it saw will stay. A size of zero
/// means that the span is in the pool or is part of a run.
struct SpanState {
  std::uint64_t word;

  static constexpr std::uint64_t revoked_bit = std::uint64_t{1} << 31;

  SIMT_FN static std::uint64_t format(std::uint32_t granules, std::uint32_t tickets) {
    return std::uint64_t{tickets << size_bits | granules} << 32;
  }

  /// Raises the count, and spends as many tickets.
  SIMT_FN static std::uint64_t spend(std::uint32_t tickets) {
    return std::uint64_t{(0 - tickets) << size_bits} << 32 | tickets;
  }

  [[nodiscard]] SIMT_FN std::uint32_t low() const { return static_cast<std::uint32_t>(word); }
  [[nodiscard]] SIMT_FN std::uint32_t high() const {
    return static_cast<std::uint32_t>(word >> 32);
  }

  [[nodiscard]] SIMT_FN std::uint32_t count() const { return low() % std::uint32_t{revoked_bit}; }
  [[nodiscard]] SIMT_FN std::uint32_t granules() const { return high() % (1U << size_bits); }
  [[nodiscard]] SIMT_FN bool revoked() const { return (low() & revoked_bit) != 0; }

  /// Ticket holders are still expected, so the span is neither offered for reuse nor closed.
  [[nodiscard]] SIMT_FN bool open() const {
    return static_cast<std::int32_t>(high()) >= (1 << size_bits) && !revoked();
  }

  [[nodiscard]] SIMT_FN bool reusable(std::uint32_t span_granules) const {
    return !open() && granules() != 0 && std::uint64_t{count() + 1} * granules() <= span_granules;
  }

  /// With a new round of tickets. A debt is kept, since a claim that is about to be undone may have
  /// run it up.
  [[nodiscard]] SIMT_FN std::uint64_t reopened(std::uint32_t tickets) const {
    return revoked() ? format(granules(), tickets) + count() : word + format(0, tickets);
  }

 private:
  static constexpr unsigned size_bits = 14;
};

}  // namespace gpumalloc::turnstile
