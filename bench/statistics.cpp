#include "bench/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numbers>
#include <vector>

namespace gpumalloc::bench {
namespace {

// A few samples can agree by chance.
constexpr std::uint64_t fewest_samples_for_noise = 20;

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

Summary summarize(std::span<const double> samples) {
  std::vector<double> sorted(samples.begin(), samples.end());
  std::ranges::sort(sorted);
  const std::size_t n = sorted.size();

  Summary summary;
  summary.median = (sorted[(n - 1) / 2] + sorted[n / 2]) / 2;
  if (const std::size_t rank = enclosing_rank(n); rank > 0) {
    const Interval interval{sorted[rank - 1], sorted[n - rank]};
    summary.ci95 = interval;
    if (summary.median > 0) summary.noise = (interval.high - interval.low) / 2 / summary.median;
  }
  return summary;
}

bool Sampling::satisfied(std::uint64_t taken, std::optional<double> noise, double seconds) const {
  if (samples) return taken >= *samples;
  if (taken == 0) return false;
  if (seconds >= max_seconds) return true;
  return taken >= fewest_samples_for_noise && noise && *noise <= max_noise;
}

}  // namespace gpumalloc::bench
