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
  /// The mean of the middle half. Where quick and slow rounds alternate, the median jumps between
  /// the two, and this does not.
  double interquartile_mean = 0;
  /// A 95% interval for the median. That of samples is distribution-free, and needs six.
  std::optional<Interval> ci95;
  /// Half that interval's width, as a share of the median.
  std::optional<double> noise;
};

/// `samples` must not be empty. If the clock has a `step`, equal samples count as spread evenly
/// over it, so that the median is finer than the clock, and ties are not taken for certainty.
Summary summarize(std::span<const double> samples, double step = 0);

/// Of figures that are independent, such as those of several processes. The interval is
/// Student's, and needs two.
Summary summarize_repeats(std::span<const double> figures);

/// How much slower the last third of the samples is than the first, as a share. It is zero unless
/// that is over 10% and 0.5 µs either way, and the two thirds hardly overlap.
double drift_of(std::span<const double> samples_us);

/// When to stop taking warm samples.
struct Sampling {
  std::optional<std::uint64_t> samples;  ///< A fixed count, which overrides the other two.
  double max_noise = 0.01;               ///< A share, not a percentage.
  double max_seconds = 0.5;              ///< For the warm rounds with their checks.
  std::uint64_t fewest_for_noise = 20;   ///< A few samples can agree by chance.
  /// The first warm rounds give no samples, since a new heap may take some rounds to settle.
  bool warms_up = false;

  /// `noise` is the worst phase's, if every phase has one.
  [[nodiscard]] bool satisfied(std::uint64_t taken, std::optional<double> noise,
                               double seconds) const;
};

}  // namespace gpumalloc::bench
