#include <gtest/gtest.h>

#include <vector>

#include "bench/checker.hpp"
#include "tests/support/fixtures.hpp"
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

}  // namespace
}  // namespace gpumalloc::testing
