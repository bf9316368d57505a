#include <gmock/gmock.h>

#include <numeric>

#include "tests/support/fixtures.hpp"
#include "tests/support/named.hpp"
#include "workloads/fragmentation/occupancy.hpp"
#include "workloads/latency/tally.hpp"

namespace gpumalloc::testing {
namespace {

using ::testing::DoubleEq;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr auto heap_bytes = 2 * mebibyte;

class Filling : public OnEachExecutor {
 protected:
  bench::Measurement fill(std::string_view backend, std::string_view workload,
                          bench::Params changes = {}, std::string_view mode = "per-thread") {
    changes.insert({{"size", bench::SizeRange{1024, 1024}},
                    {"refill-size", bench::SizeRange{1050, 1050}},
                    {"threads", 8U},
                    {"heap", heap_bytes},
                    {"cycles", 1U},
                    {"rounds", 3U},
                    {"fill", 50U},
                    {"fill-of", "capacity"}});
    return measure(backend, workload, mode, changes);
  }
};
INSTANTIATE_ON_EACH_EXECUTOR(Filling);

TEST_P(Filling, CapacityCountsTheBytesRequestedAndNotThoseGranted) {
  // gpuheap spends 4 B on each page of 64, and 1,050 B take 17 pages.
  const auto result = fill("gpuheap", "capacity");
  EXPECT_NEAR(result.metrics.at("utilization"), 64.0 / 68, 0.005);
  EXPECT_NEAR(result.metrics.at("refill_utilization"), 1050.0 / (17 * 68), 0.005);
  EXPECT_GT(result.failed, 0U);
  EXPECT_EQ(result.caveat, "");
}

TEST_P(Filling, CapacityThatFallsShowsAndTheWorstCycleCounts) {
  const auto result = fill("bump", "capacity", {{"cycles", 3U}});
  EXPECT_THAT(result.series.at("utilization"), ElementsAre(::testing::Gt(0.99), 0, 0));
  EXPECT_EQ(result.metrics.at("utilization"), 0);
  EXPECT_EQ(result.metrics.at("refill_utilization"), 0);
  EXPECT_THAT(result.caveat, HasSubstr("to 0.0% in cycle 2"));
}

TEST_P(Filling, TurnstileGivesBackAllThatItHeld) {
  const bench::SizeRange odd{1050, 1050};
  const auto fresh = fill("turnstile", "capacity", {{"size", odd}});
  const auto used =
      fill("turnstile", "capacity", {{"size", bench::SizeRange{256, 256}}, {"cycles", 2U}});
  EXPECT_NEAR(used.metrics.at("refill_utilization"), fresh.metrics.at("utilization"), 0.02);
}

TEST_P(Filling, AHistogramGivesTheMix) {
  // Three in four are 16 B, in a page of their own.
  const bench::SizeHistogram mix{{{16, 3}, {64, 1}}, ""};
  const auto result =
      fill("gpuheap", "capacity", {{"size", mix}, {"heap", mebibyte}, {"threads", 256U}});
  EXPECT_NEAR(result.metrics.at("utilization"), 28.0 / 68, 0.02);
}

TEST_P(Filling, WhatCouldNeverEndIsRefused) {
  EXPECT_THROW(fill("bump", "capacity", {{"size", bench::SizeRange{0, 0}}}), bench::Unsupported);
  EXPECT_THROW(
      fill("bump", "capacity", {{"size", bench::SizeRange{16, 16}}, {"heap", 8192 * mebibyte}}),
      bench::Unsupported);
}

TEST_P(Filling, AgeingKeepsHalfTheHeapLive) {
  const auto result = fill("turnstile", "fragmentation", {{"size", bench::SizeRange{16, 1024}}});
  const auto& live = result.series.at("live_bytes");
  ASSERT_EQ(live.size(), 4U);
  for (const double bytes : live) EXPECT_NEAR(bytes, heap_bytes / 2.0, heap_bytes * 0.02);
  EXPECT_NE(live.front(), live.back());
  EXPECT_GT(result.metrics.at("utilization"), 0.6);
  EXPECT_GE(result.metrics.at("address_span"), live.back());
  const auto& map = result.series.at("occupancy");
  EXPECT_NEAR(std::reduce(map.begin(), map.end()) / static_cast<double>(map.size()),
              live.back() / (heap_bytes - result.metrics.at("metadata_bytes")), 0.005);
}

TEST_P(Filling, ABumpHeapSpreadsByATenthInEachRoundAndTheRestIsOneBlock) {
  const auto result = fill("bump", "fragmentation");
  const double span = result.metrics.at("address_span");
  EXPECT_NEAR(span / heap_bytes, 0.65, 0.03);
  EXPECT_NEAR(result.metrics.at("utilization"), 1.5 - span / heap_bytes, 0.005);
  EXPECT_LE(result.metrics.at("largest_block"), heap_bytes - span);
  EXPECT_GE(result.metrics.at("largest_block"), (heap_bytes - span) * 0.975);
}

class FillingWithAFallback : public OnEachExecutor {};
// On a GPU the built-in heap needs a process for each case.
INSTANTIATE_TEST_SUITE_P(, FillingWithAFallback, ::testing::Values(simt::Executor::cpu),
                         executor_name);

TEST_P(FillingWithAFallback, ALargestBlockFromThereSaysSo) {
  const bench::Case spec = make_case("ouroboros", "fragmentation", "per-thread",
                                     {{"size", bench::SizeRange{4096, 4096}}, {"rounds", 1U}});
  bench::Observer observer;
  const auto result = bench::run_case(spec, {}, device(), observer, {.second_heap = true});
  EXPECT_GT(result.metrics.at("largest_block"), 8192);
  EXPECT_THAT(result.caveat, HasSubstr("built-in heap"));
}

TEST_P(FillingWithAFallback, TheSearchForTheCapacityIsInNoRoundsCount) {
  bench::Case spec = make_case("ouroboros", "latency", "per-thread",
                               {{"size", bench::SizeRange{16384, 16384}},
                                {"threads", 4U},
                                {"fill", 0U},
                                {"fill-of", "capacity"}});
  bench::Backend made_once = *spec.backend;
  made_once.info.origin = origin::external;
  spec.backend = &made_once;
  bench::Observer observer;
  EXPECT_EQ(bench::run_case(spec, {.samples = 1}, device(), observer).fallback, 4U);
}

TEST_P(Filling, AHeapThatRunsOutWhileAgeingSaysSo) {
  const auto result = fill("bump", "fragmentation", {{"rounds", 20U}});
  EXPECT_THAT(result.caveat, HasSubstr("null while it aged"));
  EXPECT_LT(result.series.at("live_bytes").back(), heap_bytes * 0.3);
}

TEST_P(Filling, LatencyHasOrderedPercentilesAtAnyFill) {
  for (const auto* backend : {"bump", "turnstile"}) {
    for (const std::uint64_t percent : {0, 99}) {
      const auto result = fill(backend, "latency", {{"fill", percent}});
      EXPECT_EQ(result.failed, 0U) << backend << " at " << percent;
      EXPECT_EQ(result.requests, result.metrics.at("probes"));
      EXPECT_GT(result.metrics.at("clock_ns"), 0);
      for (const std::string call : {"alloc", "free"}) {
        EXPECT_GT(result.metrics.at(call + "_p50_ns"), 0);
        EXPECT_LE(result.metrics.at(call + "_p50_ns"), result.metrics.at(call + "_p99_ns"));
        EXPECT_LE(result.metrics.at(call + "_p99_ns"), result.metrics.at(call + "_max_ns"));
      }
    }
  }
}

TEST_P(Filling, AShareOfTheHeapIsTheSameBytesForEveryBackendThatCanHoldThem) {
  const auto at = [&](std::string_view backend, std::uint64_t percent) {
    return fill(backend, "latency", {{"fill", percent}, {"fill-of", "heap"}});
  };
  for (const auto* backend : {"bump", "gpuheap", "turnstile"}) {
    const auto result = at(backend, 50);
    EXPECT_EQ(result.failed, 0U) << backend;
    EXPECT_EQ(result.bytes_asked, heap_bytes / 2 + 8 * 1024) << backend;
  }
  // It spends a seventeenth of the heap on its pages' states.
  EXPECT_GT(at("gpuheap", 96).failed, 0U);
}

TEST_P(Filling, TheHeapIsToldOfTheLargestRequest) {
  static std::size_t told = 0;
  static const bench::Backend* real = &test::backend_named("bump");
  bench::Backend spy = *real;
  spy.make_heap = [](simt::Memory& memory, const HeapConfig& config) {
    told = config.largest_request;
    return real->make_heap(memory, config);
  };
  const auto told_in = [&](std::string_view workload, const bench::Params& params) {
    bench::Case spec = make_case("bump", workload, "per-thread", params);
    spec.backend = &spy;
    bench::Observer observer;
    bench::run_case(spec, {.samples = 1}, device(), observer);
    return told;
  };
  EXPECT_EQ(told_in("fragmentation", {{"heap", heap_bytes}, {"rounds", 1U}}), heap_bytes);
  EXPECT_GE(told_in("graph", {{"graph", bench::GraphSource{.rmat_scale = 6}},
                              {"batch", 8U},
                              {"batches", 1U},
                              {"sources", "uniform"}}),
            64U);
}

TEST_P(Filling, OnlyAsManyProbeAsFitInTheRest) {
  const auto result = fill("bump", "latency", {{"fill", 99U}, {"threads", 256U}});
  EXPECT_EQ(result.metrics.at("probes"), 10);
  EXPECT_EQ(result.requests, 10U);
  EXPECT_THAT(result.caveat, HasSubstr("only 10 threads"));
}

TEST_P(Filling, EveryRouteAndGroupingServes) {
  for (const auto* workload : {"latency", "capacity", "fragmentation"}) {
    for (const auto* mode : {"per-warp", "per-block", "async"}) {
      const auto result = fill("turnstile", workload,
                               {{"threads", 100U}, {"size", bench::SizeRange{500, 900}}}, mode);
      EXPECT_EQ(result.failed_check, std::nullopt) << workload << " " << mode;
      EXPECT_GT(result.requests, 0U) << workload << " " << mode;
    }
  }
}

TEST_P(Filling, BrokenBackendsAreCaught) {
  for (const auto* workload : {"latency", "capacity", "fragmentation"}) {
    for (const auto* backend :
         {"broken-overlap", "broken-misalign", "broken-bounds", "broken-scribble"}) {
      EXPECT_NE(fill(backend, workload).failed_check, std::nullopt) << workload << " " << backend;
    }
  }
}

TEST(Tally, PercentilesAreNearestRanks) {
  workloads::latency::Tally tally;
  for (unsigned value = 200; value > 0; --value) tally.add((value + 1) / 2);
  EXPECT_EQ(tally.percentile(50), 50U);
  EXPECT_EQ(tally.percentile(99), 99U);
  EXPECT_EQ(tally.percentile(100), 100U);
  tally.add(1000);
  EXPECT_EQ(tally.percentile(99), 100U);
  EXPECT_EQ(tally.percentile(100), 1000U);
}

TEST(Occupancy, BlocksAreSharedAmongThePartsThatTheyCross) {
  using workloads::fragmentation::Stretch;
  const std::vector<Stretch> blocks{{1050, 1225}, {1390, 1400}};
  EXPECT_THAT(
      workloads::fragmentation::occupancy(blocks, {1000, 1400}, 4),
      ElementsAre(DoubleEq(0.5), DoubleEq(1), DoubleEq(0.25), ::testing::DoubleNear(0.1, 1e-9)));
  EXPECT_EQ(workloads::fragmentation::hull(blocks).bytes(), 350U);
}

}  // namespace
}  // namespace gpumalloc::testing
