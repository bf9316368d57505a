#include "bench/statistics.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <numbers>
#include <numeric>
#include <vector>

namespace gpumalloc::bench {
namespace {

/// The largest k for which the k-th smallest and k-th largest of n samples enclose the median
/// with 95% confidence, or 0. The number of samples below the median is binomial.
std::size_t enclosing_rank(std::size_t n) {
  double log_probability = -static_cast<double>(n) * std::numbers::ln2;
  double tail = 0;
  for (std::size_t below = 0;; ++below) {
    tail += std::exp(log_probability);
    if (tail > 0.025) return below;
    log_probability += std::log(static_cast<double>(n - below) / static_cast<double>(below + 1));
  }
}

}  // namespace

Summary summarize(std::span<const double> samples, double step) {
  std::vector<double> sorted(samples.begin(), samples.end());
  std::ranges::sort(sorted);
  for (auto first = sorted.begin(); step > 0 && first != sorted.end();) {
    const double value = *first;
    const auto last = std::lower_bound(first + 1, sorted.end(), value + step / 2);
    const auto ties = static_cast<double>(last - first);
    for (double rank = 0.5; first != last; rank += 1)
      *first++ = std::max(value + step * (rank / ties - 0.5), 0.0);
  }
  const std::size_t n = sorted.size();

  Summary summary;
  summary.median = (sorted[(n - 1) / 2] + sorted[n / 2]) / 2;
  const auto middle = std::span(sorted).subspan(n / 4, n - n / 4 * 2);
  summary.interquartile_mean =
      std::accumulate(middle.begin(), middle.end(), 0.0) / static_cast<double>(middle.size());
  if (const std::size_t rank = enclosing_rank(n); rank > 0) {
    const Interval interval{sorted[rank - 1], sorted[n - rank]};
    summary.ci95 = interval;
    if (summary.median > 0) summary.noise = (interval.high - interval.low) / 2 / summary.median;
  }
  return summary;
}

Summary summarize_repeats(std::span<const double> figures) {
  // The 97.5th percentile of Student's t, by degrees of freedom from 1. The last stands for any
  // more.
  constexpr std::array t{12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365,
                         2.306,  2.262, 2.228, 2.201, 2.179, 2.160, 2.145};
  Summary summary{.median = summarize(figures).median};
  if (figures.size() < 2) return summary;
  const auto n = static_cast<double>(figures.size());
  // About the median, not the mean, since that is the figure that the interval is for.
  double squares = 0;
  for (const double figure : figures)
    squares += (figure - summary.median) * (figure - summary.median);
  const double half =
      t.at(std::min(figures.size() - 2, t.size() - 1)) * std::sqrt(squares / (n - 1) / n);
  summary.ci95 = {std::max(summary.median - half, 0.0), summary.median + half};
  if (summary.median > 0) summary.noise = half / summary.median;
  return summary;
}

double drift_of(std::span<const double> samples_us) {
  const std::size_t third = samples_us.size() / 3;
  if (third < 2) return 0;
  const auto quartiles = [](std::span<const double> part) {
    std::vector<double> sorted(part.begin(), part.end());
    std::ranges::sort(sorted);
    return Interval{sorted[sorted.size() / 4], sorted[sorted.size() - 1 - sorted.size() / 4]};
  };
  const Interval early = quartiles(samples_us.first(third));
  const Interval late = quartiles(samples_us.last(third));
  const double before = summarize(samples_us.first(third)).median;
  const double change = summarize(samples_us.last(third)).median - before;
  const bool are_apart = late.low > early.high || late.high < early.low;
  return are_apart && before > 0 && std::abs(change) > std::max(before / 10, 0.5) ? change / before
                                                                                  : 0;
}

bool Sampling::satisfied(std::uint64_t taken, std::optional<double> noise, double seconds) const {
  if (samples) return taken >= *samples;
  if (taken == 0) return false;
  if (seconds >= max_seconds) return true;
  // Strictly, since a coarse clock can make the noise zero, and a limit of zero means no stop.
  return taken >= fewest_for_noise && noise && *noise < max_noise;
}

}  // namespace gpumalloc::bench
