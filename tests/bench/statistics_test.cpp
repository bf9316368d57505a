#include "bench/statistics.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <vector>

namespace gpumalloc::bench {
namespace {

/// Each sample equals its rank.
Summary summarize_ranks(std::size_t count) {
  std::vector<double> samples(count);
  std::iota(samples.begin(), samples.end(), 1);
  std::ranges::shuffle(samples, std::mt19937(1));
  return summarize(samples);
}

TEST(Statistics, TheMedianIgnoresOutliers) {
  EXPECT_EQ(summarize(std::vector<double>{7}).median, 7);
  EXPECT_EQ(summarize(std::vector<double>{1e9, 1, 2}).median, 2);
  EXPECT_EQ(summarize(std::vector<double>{4, 1e9, 1, 2}).median, 3);
}

TEST(Statistics, AMedianIsFinerThanACoarseClock) {
  constexpr double step = 1.024;
  std::mt19937 random(1);
  const auto timed = [&](double microseconds) {
    std::vector<double> samples(200);
    for (double& sample : samples) {
      sample = step * std::floor(microseconds / step + std::uniform_real_distribution<>()(random));
    }
    return summarize(samples, step);
  };
  const Summary usual = timed(3.5);
  const Summary slower = timed(3.5 * 1.22);
  EXPECT_NEAR(usual.median, 3.5, 0.15);
  EXPECT_GT(usual.noise.value_or(0), 0.01);
  EXPECT_GT(slower.ci95.value_or(Interval{}).low, usual.ci95.value_or(Interval{9, 9}).high);
}

TEST(Statistics, TheInterquartileMeanIsSteadyWhereRoundsAlternate) {
  const auto of = [](std::size_t quick) {
    std::vector<double> samples(40, 7);
    std::fill_n(samples.begin(), quick, 5);
    samples.back() = 1000;
    return summarize(samples).interquartile_mean;
  };
  EXPECT_DOUBLE_EQ(of(19), 6.1);
  EXPECT_DOUBLE_EQ(of(21), 5.9);
}

TEST(Statistics, TheIntervalOfFiveRepeatsCoversTheTruth) {
  std::mt19937 random(1);
  int covered = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    std::vector<double> figures(5);
    for (double& figure : figures) figure = std::normal_distribution<>(100, 3)(random);
    const Interval interval = summarize_repeats(figures).ci95.value_or(Interval{});
    covered += interval.low <= 100 && 100 <= interval.high ? 1 : 0;
  }
  EXPECT_NEAR(covered, 1900, 60);
  EXPECT_FALSE(summarize_repeats(std::vector{1.0}).ci95.has_value());
}

TEST(Statistics, DriftIsATrendAndNotNoise) {
  EXPECT_DOUBLE_EQ(drift_of(std::vector<double>{20, 20, 50, 90, 200, 200}), 9);
  EXPECT_DOUBLE_EQ(drift_of(std::vector<double>{20, 20, 18, 17, 16, 16}), -0.2);
  EXPECT_EQ(drift_of(std::vector<double>{10, 30, 9, 40, 12, 45}), 0);
  EXPECT_EQ(drift_of(std::vector<double>{100, 100, 104, 104, 109, 109}), 0);
  EXPECT_EQ(drift_of(std::vector<double>{3, 3, 3, 3, 3.4, 3.4}), 0);
}

TEST(Statistics, FiveSamplesGiveNoInterval) {
  EXPECT_FALSE(summarize_ranks(5).ci95);
  EXPECT_FALSE(summarize_ranks(5).noise);
}

TEST(Statistics, TheIntervalHasTheRanksOfTheSignTest) {
  // 2^-10000 underflows a double.
  for (const auto& [count, rank] : std::vector<std::pair<int, int>>{{6, 1},
                                                                    {8, 1},
                                                                    {9, 2},
                                                                    {12, 3},
                                                                    {20, 6},
                                                                    {30, 10},
                                                                    {100, 40},
                                                                    {1000, 469},
                                                                    {10000, 4902}}) {
    const Summary summary = summarize_ranks(count);
    ASSERT_TRUE(summary.ci95) << count;
    EXPECT_EQ(summary.ci95->low, rank) << count;
    EXPECT_EQ(summary.ci95->high, count + 1 - rank) << count;
  }
}

TEST(Statistics, NoiseIsHalfTheIntervalOverTheMedian) {
  EXPECT_EQ(summarize_ranks(9).noise, 3.0 / 5);
  EXPECT_FALSE(summarize(std::vector<double>(10, 0)).noise);
}

/// How many samples the rule takes, each a millisecond long and within `spread` of 100.
std::size_t samples_taken(const Sampling& rule, double spread) {
  std::mt19937 generator(1);
  std::uniform_real_distribution<double> times(100 - spread, 100 + spread);
  std::vector<double> samples;
  std::optional<double> noise;
  while (!rule.satisfied(samples.size(), noise, static_cast<double>(samples.size()) / 1000)) {
    samples.push_back(times(generator));
    noise = summarize(samples).noise;
  }
  return samples.size();
}

TEST(StoppingRule, SteadySamplesStopAtTwenty) { EXPECT_EQ(samples_taken({}, 0.1), 20U); }

TEST(StoppingRule, NoisierSamplesGoOnUntilTheNoiseOrTheTimeIsReached) {
  EXPECT_GT(samples_taken({}, 6), 20U);
  EXPECT_LT(samples_taken({}, 6), 500U);
  EXPECT_EQ(samples_taken({}, 90), 500U);
}

TEST(StoppingRule, ALimitOfZeroTakesAllTheTimeEvenIfTheSamplesAreEqual) {
  EXPECT_EQ(samples_taken({}, 0), 20U);
  EXPECT_EQ(samples_taken({.max_noise = 0}, 0), 500U);
}

TEST(StoppingRule, TakesOneSampleHoweverShortTheTime) {
  EXPECT_EQ(samples_taken({.max_seconds = 0}, 1), 1U);
}

TEST(StoppingRule, AFixedCountOverridesNoiseAndTime) {
  EXPECT_EQ(samples_taken({.samples = 3}, 90), 3U);
  EXPECT_EQ(samples_taken({.samples = 50, .max_seconds = 0.01}, 0.1), 50U);
}

}  // namespace
}  // namespace gpumalloc::bench
