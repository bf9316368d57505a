#include <algorithm>
#include <array>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "tests/support/fixtures.hpp"
#include "workloads/reclaim/history.hpp"

namespace gpumalloc::testing {
namespace {

namespace readers = workloads::readers;

constexpr unsigned node_bytes = 128;
constexpr unsigned keys = 100;

class Reclaim : public OnEachExecutor {
 protected:
  static constexpr std::array pairings{"bump-debr", "turnstile"};

  static bench::Params with_defaults(bench::Params changes) {
    changes.insert({{"size", bench::SizeRange{node_bytes, node_bytes}},
                    {"threads", 64U},
                    {"block", simt::Extent{16}},
                    {"reclaimer", "debr"},
                    {"update-percent", 50U},
                    {"stall", 0U},
                    {"operations", 64U},
                    {"keys", keys},
                    {"list-length", 8U},
                    {"checkpoint-every", 2U}});
    return changes;
  }

  bench::Measurement reclaim(std::string_view backend_name, const bench::Params& changes,
                             std::string_view mode = "per-thread") {
    return measure(backend_name, "reclaim", mode, with_defaults(changes), {.samples = 1});
  }
};
INSTANTIATE_ON_EACH_EXECUTOR(Reclaim);

void expect_all_reclaimed(const bench::Measurement& found) {
  ASSERT_EQ(found.failed_check.value_or(""), "");
  EXPECT_EQ(found.failed, 0U);
  EXPECT_GT(found.metrics.at("retired"), 0);
  EXPECT_EQ(found.metrics.at("reclaimed"), found.metrics.at("retired"));
}

TEST_P(Reclaim, EveryBitOfTheSeedCounts) {
  const auto retired = [&](std::uint64_t seed) {
    return reclaim("turnstile", {{"seed", seed}}).metrics.at("retired");
  };
  EXPECT_EQ(retired(1), retired(1));
  EXPECT_NE(retired(1), retired((std::uint64_t{1} << 32) + 1));
}

TEST_P(Reclaim, EveryBackendGetsBackEveryNode) {
  for (const bench::Backend& each : bench::registry().backends) {
    const AllocatorInfo& info = each.info;
    if (info.is_floor || info.name.starts_with("broken")) continue;
    // On a GPU the built-in heap needs a process for each case.
    if (!on_cpu() && info.needs_own_process()) continue;
    SCOPED_TRACE(info.name);
    expect_all_reclaimed(reclaim(info.name, {{"heap", 64 * mebibyte}}));
  }
}

TEST_P(Reclaim, WritersThatContendLoseNoUpdate) {
  for (const char* name : pairings) {
    for (std::uint64_t seed = 1; seed <= 3; ++seed) {
      SCOPED_TRACE(::testing::Message() << name << ", seed " << seed);
      const auto found = reclaim(name, {{"seed", seed},
                                        {"keys", 5U},
                                        {"list-length", 3U},
                                        {"update-percent", 100U},
                                        {"operations", 15U},
                                        {"size", bench::SizeRange{41, 41}},
                                        {"threads", 50U},
                                        {"block", simt::Extent{4, 3}},
                                        {"lanes", 7U}});
      expect_all_reclaimed(found);
      // Four whole blocks have seven members each, and the last has two.
      EXPECT_EQ(found.metrics.at("retired"), 30 * 15);
      EXPECT_EQ(found.requests, 5U + 30 * 15);
    }
  }
}

TEST_P(Reclaim, ReadersAloneRetireNothing) {
  const auto found = reclaim("turnstile", {{"update-percent", 0U}});
  EXPECT_EQ(found.metrics.at("retired"), 0);
  EXPECT_EQ(found.metrics.at("peak_limbo_bytes"), 0);
  EXPECT_EQ(found.metrics.at("allocated_bytes"), keys * node_bytes);
}

TEST_P(Reclaim, AllocatesTwentyTimesTheHeapThatALeakExhausts) {
  constexpr std::size_t heap = 2 * mebibyte;
  bench::Params params{
      {"heap", heap}, {"size", bench::SizeRange{1024, 1024}}, {"operations", 1400U}};
  for (const char* name : pairings) {
    SCOPED_TRACE(name);
    params["reclaimer"] = "debr";
    const auto found = reclaim(name, params);
    expect_all_reclaimed(found);
    EXPECT_GE(found.metrics.at("allocated_bytes"), 20 * heap);
    EXPECT_GE(found.metrics.at("reclaimed_before_drain"), 0.9 * found.metrics.at("retired"));

    params["reclaimer"] = "none";
    const auto leaked = reclaim(name, params);
    EXPECT_EQ(leaked.failed_check.value_or(""), "");
    EXPECT_GT(leaked.failed, 0U);
    EXPECT_EQ(leaked.metrics.at("reclaimed"), 0);
  }
}

TEST_P(Reclaim, BothReclaimersMakeTheSameUpdates) {
  const auto leaked = reclaim("turnstile", {{"reclaimer", "none"}});
  const double retired = reclaim("turnstile", {}).metrics.at("retired");
  EXPECT_EQ(leaked.metrics.at("retired"), retired);
  EXPECT_NEAR(retired, 64 * 64 / 2.0, 200);
  EXPECT_EQ(leaked.metrics.at("peak_limbo_bytes"), retired * node_bytes);
  EXPECT_FALSE(leaked.series.contains("epoch"));
}

TEST_P(Reclaim, FreeingAtOnceIsCaught) {
  for (const char* name : pairings) {
    // The stalled reader's node is all but certain to be replaced, however the rest interleave.
    const auto found = reclaim(name, {{"reclaimer", "at-once"}, {"stall", 1000U}});
    EXPECT_NE(found.failed_check.value_or("").find("freed or reused"), std::string::npos) << name;
    EXPECT_TRUE(found.phases.empty()) << name;
  }
}

TEST_P(Reclaim, NodesAreStampedInOneRoundThatIsNotTimed) {
  struct Phases : bench::Observer {
    std::vector<std::string> names;
    void on_phase(std::string_view name) override { names.emplace_back(name); }
  };
  for (const auto& [reclaimer, checks] : {std::pair{"debr", 1}, std::pair{"none", 0}}) {
    Phases phases;
    const bench::Case spec =
        make_case("turnstile", "reclaim", "per-thread", with_defaults({{"reclaimer", reclaimer}}));
    const auto found = bench::run_case(spec, {.samples = 2}, device(), phases);
    EXPECT_EQ(std::ranges::count(phases.names, "check"), checks) << reclaimer;
    ASSERT_EQ(found.phases.size(), 1U) << reclaimer;
    EXPECT_EQ(found.phases[0].name, "run");
    EXPECT_EQ(found.phases[0].samples_us.size(), 2U);
  }
}

TEST_P(Reclaim, AStallFillsTheBagsAndReclamationCatchesUp) {
  for (const char* name : pairings) {
    SCOPED_TRACE(name);
    bench::Params params{{"operations", 400U}};
    const double usual_peak = reclaim(name, params).metrics.at("peak_limbo_bytes");
    params["stall"] = 5000U;
    const auto found = reclaim(name, params);
    expect_all_reclaimed(found);
    EXPECT_GE(found.metrics.at("stalled_us"), 5000);

    const double peak = found.metrics.at("peak_limbo_bytes");
    EXPECT_GT(peak, 3 * usual_peak);
    // More than all four blocks' bags have entries.
    EXPECT_GT(peak, 4 * 3 * 256 * node_bytes);
    EXPECT_GE(found.metrics.at("reclaimed_before_drain"), 0.9 * found.metrics.at("retired"));
  }
}

TEST_P(Reclaim, TheSeriesAgreeWithTheMetrics) {
  const auto found = reclaim("turnstile", {});
  const auto& [epochs, live, limbo, total] =
      std::tie(found.series.at("epoch"), found.series.at("live_bytes"),
               found.series.at("limbo_bytes"), found.series.at("total_bytes"));
  ASSERT_GT(epochs.size(), 8U);
  EXPECT_EQ(epochs.back(), epochs.size() - 1);
  EXPECT_EQ(live, std::vector<double>(epochs.size(), keys * node_bytes));
  EXPECT_EQ(std::ranges::max(limbo), found.metrics.at("peak_limbo_bytes"));
  EXPECT_EQ(limbo.back(), 0);
  EXPECT_TRUE(std::ranges::is_sorted(total));
  EXPECT_EQ(total.back(), found.metrics.at("allocated_bytes"));
}

TEST_P(Reclaim, RunsBehindTheServiceButNotInGroups) {
  for (const char* name : pairings) expect_all_reclaimed(reclaim(name, {}, "service"));
  EXPECT_THROW(reclaim("turnstile", {}, "per-warp"), bench::Unsupported);
}

TEST_P(Reclaim, NodesHaveOneSizeWithRoomForTheHeader) {
  EXPECT_THROW(reclaim("turnstile", {{"size", bench::SizeRange{31, 31}}}), bench::Unsupported);
  EXPECT_THROW(reclaim("turnstile", {{"size", bench::SizeRange{32, 64}}}), bench::Unsupported);
  expect_all_reclaimed(reclaim("turnstile", {{"size", bench::SizeRange{32, 32}}}));
}

TEST_P(Reclaim, AMapLargerThanTheHeapGetsNullsAndNoTime) {
  const auto found = reclaim("turnstile", {{"heap", mebibyte}, {"keys", 10000U}});
  EXPECT_EQ(found.failed_check.value_or(""), "");
  EXPECT_GT(found.failed, 0U);
  EXPECT_TRUE(found.phases.empty());
}

TEST_P(Reclaim, ABrokenBackendIsCaughtBeforeTheRun) {
  for (const char* name : {"broken-overlap", "broken-misalign", "broken-bounds"}) {
    EXPECT_TRUE(reclaim(name, {}).failed_check.value_or("").starts_with("build: ")) << name;
  }
}

TEST(ReclaimHistory, ThinningKeepsThePeakAndTheEnd) {
  std::vector<readers::Ledger::Row> rows(1000, {1, 1});
  rows[501].retired += 70;
  rows[502].reclaimed += 70;
  const auto kept = readers::thinned(readers::history_of(rows), 16);
  EXPECT_EQ(kept.size(), 16U);
  const readers::Moment fullest = std::ranges::max(kept, {}, &readers::Moment::in_limbo);
  EXPECT_EQ(fullest.epoch, 501U);
  EXPECT_EQ(fullest.in_limbo(), 70U);
  EXPECT_EQ(kept.back().epoch, 999U);
  EXPECT_EQ(kept.back().reclaimed, 1070U);
}

}  // namespace
}  // namespace gpumalloc::testing
