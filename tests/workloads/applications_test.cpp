#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <set>

#include "bench/inputs/graphs/graph.hpp"
#include "tests/support/fixtures.hpp"
#include "workloads/graph/kernels.hpp"
#include "workloads/graph/script.hpp"
#include "workloads/particles/beams.hpp"

namespace gpumalloc::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::Field;

class Applications : public OnEachExecutor {
 protected:
  bench::Measurement run(std::string_view backend, std::string_view workload,
                         bench::Params changes = {}, std::string_view mode = "per-thread",
                         std::uint64_t samples = 2) {
    changes.insert({{"cells", 13U},
                    {"density", 100U},
                    {"frame-size", 1024U},
                    {"graph", bench::rmat_source(7)},
                    {"batch", 100U},
                    {"batches", 3U},
                    {"sources", "uniform"},
                    {"window", 8U}});
    return measure(backend, workload, mode, changes, {.samples = samples});
  }
};
INSTANTIATE_ON_EACH_EXECUTOR(Applications);

TEST_P(Applications, PassTheirOwnChecksByEveryRoute) {
  for (const auto* workload : {"particles", "graph"}) {
    for (const auto* backend : {"bump", "bump-debr", "turnstile"}) {
      for (const auto* mode : {"per-thread", "service", "async"}) {
        const auto result = run(backend, workload, {}, mode);
        SCOPED_TRACE(std::string(workload) + " " + backend + " " + mode);
        ASSERT_EQ(result.failed_check, std::nullopt);
        EXPECT_EQ(result.failed, 0U);
        EXPECT_GT(result.phases.at(0).requests_served, 0);
      }
    }
    EXPECT_THROW(run("bump", workload, {}, "per-warp"), bench::Unsupported);
  }
}

TEST_P(Applications, CatchBrokenBackendsWithoutCrashing) {
  for (const auto* workload : {"particles", "graph"}) {
    for (const auto* backend :
         {"broken-overlap", "broken-misalign", "broken-bounds", "broken-scribble"}) {
      EXPECT_NE(run(backend, workload).failed_check, std::nullopt) << workload << " " << backend;
    }
  }
}

TEST_P(Applications, ParticlesGiveTheirFramesBack) {
  // Some 30 frames a step, in a heap of fewer than 250.
  const auto result =
      run("turnstile", "particles", {{"heap", mebibyte}, {"frame-size", 4096U}}, "per-thread", 40);
  EXPECT_EQ(result.failed_check, std::nullopt);
  EXPECT_EQ(result.failed, 0U);
  EXPECT_GE(result.requests, 20U);
}

TEST_P(Applications, AHeapThatIsTooSmallIsExhaustedAndNotCorrupt) {
  const auto particles = run("turnstile", "particles", {{"heap", mebibyte}, {"density", 6000U}});
  EXPECT_EQ(particles.failed_check, std::nullopt);
  EXPECT_GT(particles.failed, 0U);

  const auto graph =
      run("bump", "graph", {{"heap", mebibyte}, {"batch", 40'000U}, {"batches", 6U}});
  EXPECT_EQ(graph.failed_check, std::nullopt);
  EXPECT_GT(graph.failed, 0U);
}

TEST_P(Applications, GraphsTakeAnyBlockAndCrowdedSources) {
  const auto result = run("turnstile", "graph",
                          {{"block", simt::Extent{10, 5}}, {"sources", "window"}, {"batch", 999U}});
  EXPECT_EQ(result.failed_check, std::nullopt);
  EXPECT_EQ(result.metrics.at("vertices"), 128);
  EXPECT_THAT(
      result.phases,
      ElementsAre(Field(&bench::Phase::name, "build"), Field(&bench::Phase::name, "insert"),
                  Field(&bench::Phase::name, "delete"), Field(&bench::Phase::name, "free")));
}

TEST(Beams, AParticleIsExplainedByItsOwnFlightAlone) {
  const workloads::particles::Beams beams{5, 10, 7};
  for (const unsigned index : {0U, beams.born_in(3) - 1}) {
    auto particle = beams.newborn(3, index);
    std::set<unsigned> visited;
    for (unsigned steps = 1; steps < 40; ++steps) {
      particle = beams.pushed(particle);
      visited.insert(particle.cell());
      EXPECT_TRUE(beams.explains(particle, steps));
      EXPECT_FALSE(beams.explains(particle, steps + 1));
    }
    EXPECT_THAT(visited, ElementsAre(0, 1, 2, 3, 4));
  }
}

TEST(GraphScript, ArraysHoldTheNextPowerOfTwo) {
  for (const auto& [degree, bytes] :
       std::map<unsigned, std::size_t>{{0, 0}, {1, 4}, {2, 8}, {3, 16}, {4, 16}, {5, 32}}) {
    EXPECT_EQ(workloads::graph::array_bytes(degree), bytes);
  }
}

TEST(GraphScript, TheWindowSlidesAndEveryArrayIsFreedOnce) {
  const auto start = bench::load_graph(bench::rmat_source(6), 1);
  const auto script = workloads::graph::write_script(*start, {50, 3, 8, 1});
  ASSERT_EQ(script.batches.size(), 6U);
  std::size_t edges = start->edges();
  auto arrays = script.build.mallocs;
  for (unsigned number = 0; number < 6; ++number) {
    const auto& batch = script.batches[number];
    EXPECT_EQ(batch.inserts, number % 2 == 0);
    EXPECT_GE(batch.sources.front(), number / 2 * 4);
    EXPECT_LT(batch.sources.back(), number / 2 * 4 + 8);
    edges += batch.inserts ? batch.sources.size() : -batch.sources.size();
    arrays += batch.calls.mallocs - batch.calls.frees;
  }
  EXPECT_EQ(script.result.edges(), edges);
  EXPECT_NE(script.result.targets, start->targets);
  EXPECT_EQ(script.teardown.frees, arrays);
}

}  // namespace
}  // namespace gpumalloc::testing
