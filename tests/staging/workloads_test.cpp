// The workloads `staging` and `output`.
#include <gtest/gtest.h>

#include <algorithm>
#include <string>

#include "bench/checker.hpp"
#include "simt/bits.hpp"
#include "tests/support/fixtures.hpp"
#include "workloads/output/scan.hpp"
#include "workloads/output/writer.hpp"
#include "workloads/staging/strategies.hpp"

namespace gpumalloc::testing {
namespace {

namespace tiles = workloads::tiles;

class Staging : public OnEachExecutor {
 protected:
  static constexpr double tile_bytes = 1000;

  /// Four passes, and 16 lines.
  bench::Measurement stage(const char* strategy, std::uint64_t count, const char* order,
                           bench::Params params = {}, const char* mode = "per-thread") {
    params.insert({{"strategy", strategy},
                   {"tiles", count},
                   {"tile-size", 1000U},
                   {"order", order},
                   {"lines", 16U},
                   {"passes", 4U}});
    bench::Case spec = make_case("floor", "staging", mode, params);
    spec.backend = &bench::no_backend();
    bench::Observer observer;
    return bench::run_case(spec, {.samples = 2}, device(), observer);
  }

  static void expect_trips(const bench::Measurement& found, double trips, double hit_rate) {
    ASSERT_EQ(found.failed_check, std::nullopt);
    EXPECT_EQ(found.metrics.at("bytes_to_device"), trips * tile_bytes);
    EXPECT_EQ(found.metrics.at("bytes_to_host"), trips * tile_bytes);
    EXPECT_DOUBLE_EQ(found.metrics.at("hit_rate"), hit_rate);
  }
};

TEST_P(Staging, AWorkingSetThatFitsIsUploadedOnce) {
  for (const char* order : {"cyclic", "random", "clustered"}) {
    expect_trips(stage("cache", 16, order), 16, 0.75);
  }
}

TEST_P(Staging, WithOneTileTooManyTheOrderDecides) {
  expect_trips(stage("cache", 17, "cyclic"), 68, 0);
  expect_trips(stage("cache", 17, "clustered"), 17, 0.75);
  const double hit_rate = stage("cache", 32, "random").metrics.at("hit_rate");
  EXPECT_GT(hit_rate, 0.2);
  EXPECT_LT(hit_rate, 0.7);
}

TEST_P(Staging, TheOthersShipEveryVisit) {
  expect_trips(stage("malloc", 5, "random"), 20, 0);
  expect_trips(stage("pool", 5, "random"), 20, 0);
}

TEST_P(Staging, RefusesWhatItCannotDo) {
  EXPECT_THROW(stage("pool", 4, "cyclic", {}, "per-warp"), bench::Unsupported);
  EXPECT_THROW(stage("pool", 4, "cyclic", {}, "service"), bench::Unsupported);
  EXPECT_THROW(stage("pool", 4, "cyclic", {{"tile-size", 1001U}}), bench::Unsupported);
  EXPECT_THROW(stage("pool", 65536, "cyclic", {{"passes", 17U}}), bench::Unsupported);
  EXPECT_THROW(stage("pool", 17, "cyclic", {{"tile-size", 1U << 30}}), bench::Unsupported);
}

TEST_P(Staging, TheCheckNoticesAVisitThatIsLostOrOutOfOrder) {
  const std::vector<tiles::Visit> planned = tiles::plan_visits(2, 2, "cyclic", 1);
  const auto ship = [&](std::initializer_list<std::size_t> made) {
    tiles::WorkingSet set(device().mapped_memory(), 2, 10);
    const auto queue = simt::open_queue(device());
    const auto pool =
        tiles::make_strategy("pool", {set, device().memory(), *queue, tiles::change_kernel()}, 1);
    for (const std::size_t index : made) pool->visit(planned[index]);
    pool->bring_home();
    set.check(planned);
  };
  EXPECT_NO_THROW(ship({0, 1, 2, 3}));
  EXPECT_THROW(ship({0, 1, 2}), bench::CheckFailed);
  EXPECT_THROW(ship({2, 1, 0, 3}), bench::CheckFailed);
}

INSTANTIATE_ON_EACH_EXECUTOR(Staging);

class Output : public OnEachExecutor {
 protected:
  static void expect_both_ways_timed(const bench::Measurement& found) {
    ASSERT_EQ(found.failed_check, std::nullopt);
    EXPECT_EQ(found.failed, 0);
    for (const std::string phase : {"alloc", "write", "free"}) {
      EXPECT_EQ(std::ranges::count(found.phases, phase, &bench::Phase::name), 1);
      EXPECT_GT(found.metrics.at("prefix_sum_" + phase + "_us"), 0);
    }
  }
};

TEST_P(Output, RunsInEveryMode) {
  for (const bench::Mode& mode : bench::modes) {
    SCOPED_TRACE(mode.name);
    expect_both_ways_timed(
        measure("turnstile", "output", mode.name,
                {{"size", bench::SizeRange{0, 100}}, {"threads", 150U}, {"lanes", 20U}}));
  }
}

TEST_P(Output, MayBeEmptyForSomeThreadsButNotForAll) {
  expect_both_ways_timed(
      measure("turnstile", "output", "per-thread", {{"size", bench::SizeRange{0, 1}}}));
  EXPECT_THROW(measure("turnstile", "output", "per-thread", {{"size", bench::SizeRange{0, 0}}}),
               bench::Unsupported);
}

TEST_P(Output, ThePrefixSumHasTheSameBudget) {
  const bench::Measurement found =
      measure("turnstile", "output", "per-thread",
              {{"size", bench::SizeRange{8192, 8192}}, {"heap", mebibyte}});
  EXPECT_EQ(found.failed_check, std::nullopt);
  EXPECT_GT(found.failed, 0);
  EXPECT_FALSE(found.metrics.contains("prefix_sum_alloc_us"));
  EXPECT_EQ(found.caveat, "no prefix sum: its buffer would be larger than the heap");
}

TEST_P(Output, TheCheckNoticesOneWrongByte) {
  const simt::Buffer<std::byte> room(device().memory(), 64);
  const simt::Buffer<void*> pointers(device().memory(),
                                     std::vector<void*>{room.data(), room.data() + 32});
  workloads::output::Writer writer(device(), {2, {2}, 32, {21, 21}, 1}, {{1}, {2}},
                                   pointers.data());
  writer.write();
  EXPECT_NO_THROW(writer.check());
  std::byte* last = room.data() + 32 + 20;
  device().memory().write(last, ~device().memory().read(last));
  EXPECT_THROW(writer.check(), bench::CheckFailed);
}

TEST_P(Output, TheSumLeavesNoGapsAndPassesFourGibibytes) {
  constexpr std::uint32_t members = 5000;
  const bench::Population population(members, {256}, 32, {0, 1U << 22}, 3);
  const auto queue = simt::open_queue(device());
  workloads::output::Scan scan(device(), *queue, population);
  scan.enqueue();
  queue->synchronize();

  std::vector<std::uint64_t> expected{0};
  for (std::uint32_t member = 0; member < members; ++member) {
    expected.push_back(expected.back() + simt::round_up(population.size_of(member), 16));
  }
  std::vector<std::uint64_t> found(expected.size());
  device().memory().download(found.data(), scan.offsets(), found.size() * sizeof(std::uint64_t));
  EXPECT_EQ(found, expected);
  EXPECT_GT(device().memory().read(scan.total()), std::uint64_t{1} << 32);
}

INSTANTIATE_ON_EACH_EXECUTOR(Output);

class BrokenOutput : public OnEachExecutor {};

TEST_P(BrokenOutput, ABadBlockIsCaughtBeforeItIsWritten) {
  for (const char* name : {"broken-overlap", "broken-misalign", "broken-bounds"}) {
    const bench::Measurement found = measure(name, "output", "per-thread", {});
    EXPECT_TRUE(found.failed_check.value_or("").starts_with("alloc: block")) << name;
  }
}

INSTANTIATE_ON_EACH_EXECUTOR(BrokenOutput);

}  // namespace
}  // namespace gpumalloc::testing
