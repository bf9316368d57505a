#pragma once

#include <cstdint>
#include <optional>
#include <span>

namespace gpumalloc::bench {

struct Interval {
  double low = 0;
  double high = 0;
};

struct Summary {
  double median = 0;
  /// A distribution-free 95% interval for the median. Fewer than six samples give none.
  std::optional<Interval> ci95;
  /// Half that interval's width, as a share of the median.
  std::optional<double> noise;
};

/// `samples` must not be empty.
Summary summarize(std::span<const double> samples);

/// When to stop taking warm samples.
struct Sampling {
  std::optional<std::uint64_t> samples;  ///< A fixed count, which overrides the other two.
  double max_noise = 0.01;               ///< A share, not a percentage.
  double max_seconds = 0.5;              ///< For the warm rounds with their checks.

  /// `noise` is the worst phase's, if every phase has one.
  [[nodiscard]] bool satisfied(std::uint64_t taken, std::optional<double> noise,
                               double seconds) const;
};

}  // namespace gpumalloc::bench
