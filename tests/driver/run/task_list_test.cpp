// How tasks are divided, and how their results are kept.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <string>
#include <vector>

#include "apps/gpumalloc-bench/output/outputs.hpp"
#include "apps/gpumalloc-bench/results/json.hpp"
#include "apps/gpumalloc-bench/results/reader.hpp"
#include "apps/gpumalloc-bench/run/case_result.hpp"
#include "apps/gpumalloc-bench/run/sampler.hpp"
#include "apps/gpumalloc-bench/run/scheduler.hpp"
#include "tests/driver/fake_registry.hpp"
#include "tests/driver/process.hpp"

namespace gpumalloc::driver {
namespace {

using ::testing::ElementsAre;
using Indices = std::vector<std::size_t>;

simt::DeviceInfo gpu(int index, const std::string& name = "Big") {
  return {simt::Executor::gpu, index, name, 8, std::uint64_t{1} << 34};
}

std::vector<Task> tasks(const Axes& axes) { return plan_of(axes).tasks(gpu(0)); }

Result result_taking(const Task& task, double microseconds) {
  bench::Measurement measurement;
  measurement.phases.push_back({.name = "alloc", .samples_us = {microseconds}});
  measurement.caveat = "a brace } and a \"quote\"";
  return make_result(task.spec, measurement);
}

TEST(Shards, HaveEachCaseOnceInOrderAndWithItsFloor) {
  const std::vector<Task> all = tasks({{"workload", "all"}, {"size", "1:13:1"}});
  std::map<std::string, std::size_t> place;
  for (const Task& task : all) place.emplace(case_arguments(task.spec), place.size());

  for (const std::size_t count : Indices{1, 2, 3, 7, 60}) {
    std::multiset<std::size_t> seen;
    std::set<std::size_t> sizes;
    for (std::size_t index = 0; index < count; ++index) {
      Indices own;
      for (const Task& task : share_of(all, {index, count})) {
        const std::size_t at = place.at(case_arguments(task.spec));
        if (task.spec.workload->has_floor && !task.spec.backend->info.is_floor) {
          ASSERT_FALSE(own.empty());
          EXPECT_EQ(own.back(), at - 1);
        }
        own.push_back(at);
      }
      EXPECT_TRUE(std::ranges::is_sorted(own));
      seen.insert(own.begin(), own.end());
      sizes.insert(own.size());
    }
    EXPECT_EQ(seen.size(), all.size());
    EXPECT_EQ(std::set(seen.begin(), seen.end()).size(), all.size());
    EXPECT_LE(*sizes.rbegin() - *sizes.begin(), 3) << "one group";
  }
}

TEST(Shards, ShareOutAnAxisThatHasAValueForEach) {
  const std::vector<Task> all = tasks({{"size", "1:90:1"}, {"threads", "1,2,1M"}});
  for (std::size_t index = 0; index < 3; ++index) {
    const auto slow = std::ranges::count_if(share_of(all, {index, 3}), [](const Task& task) {
      return task.spec.backend->info.is_floor && bench::param(task.spec.params, "threads") > 2;
    });
    EXPECT_NEAR(static_cast<double>(slow), 30, 12);
  }
}

// Shards that one release began, another may finish.
TEST(Shards, AreTheSameInEveryBuild) {
  LoadBalancer balancer(3);
  std::string shares;
  for (int group = 0; group < 15; ++group) {
    shares += std::to_string(balancer.lightest());
    balancer.give(balancer.lightest(), 2);
  }
  EXPECT_EQ(shares, "012021201120102");
}

TEST(Devices, MustBeOfOneKind) {
  EXPECT_NO_THROW(require_one_kind(gpu(0), gpu(1)));
  EXPECT_THAT([] { require_one_kind(gpu(0), gpu(2, "Small")); },
              ::testing::ThrowsMessage<UsageError>(::testing::HasSubstr("GPU 2 is Small")));
}

TEST(TaskLists, ResumeAGroupOnTheDeviceOfItsFloorAndWithItsTime) {
  const std::vector<Task> all = tasks({{"allocator", "bump"}, {"size", "1,2,3"}});
  TaskList first(all, {});
  ASSERT_THAT(first.begin({}, std::vector{gpu(4), gpu(5), gpu(6)}),
              ElementsAre(Indices{0, 1}, Indices{2, 3}, Indices{4, 5}));
  first.finish(4, 2, result_taking(all[4], 4));
  first.finish(0, 0, result_taking(all[0], 2));

  TaskList second(all, first.so_far());
  EXPECT_EQ(second.finished(), 2);
  ASSERT_THAT(second.begin({}, std::vector{gpu(6), gpu(4)}),
              ElementsAre(Indices{2, 3, 5}, Indices{1}));
  EXPECT_EQ(second.finish(1, 1, result_taking(all[1], 12)).floor_ratio(), 6);
  EXPECT_EQ(second.finish(5, 0, result_taking(all[5], 12)).floor_ratio(), 3);

  const ResultFile results = second.close();
  std::vector<std::uint64_t> devices;
  devices.reserve(results.results.size());
  for (const Result& result : results.results) {
    devices.push_back(results.run_of(result).device.index.value_or(0));
  }
  EXPECT_THAT(devices, ElementsAre(4, 4, 6, 6));
  EXPECT_EQ(results.runs.size(), 4);
  EXPECT_TRUE(results.runs.back().stopped_early);
}

TEST(TimeLeftTest, JudgesACaseByItsOwnBackend) {
  const std::vector<Task> all = tasks({{"allocator", "bump"}, {"size", "1,2,3"}});
  TimeLeft left;
  for (const Task& task : all) left.expect(task.spec);
  EXPECT_EQ(left.seconds(1), std::nullopt);
  left.finish(all[0].spec, 1);
  EXPECT_EQ(left.seconds(1), 5);
  left.finish(all[1].spec, 100);
  left.finish(all[2].spec, 3);
  EXPECT_EQ(left.seconds(1), 2 + 2 * 100);
}

TEST(TaskLists, GiveRatiosToCasesThatFinishedBeforeTheirFloor) {
  const std::vector<Task> all = tasks({{"allocator", "bump"}});
  TaskList list(all, file_of({result_taking(all[1], 12)}));
  ASSERT_THAT(list.begin({}, std::vector{gpu(0)}), ElementsAre(Indices{0}));
  list.finish(0, 0, result_taking(all[0], 3));
  const ResultFile file = list.close();
  EXPECT_EQ(file.results.at(1).floor_ratio(), 4);
  EXPECT_EQ(file.results.at(1).floor, 0);
}

/// Empty if it is refused.
std::string mended(const Scratch& directory, const std::string& bytes) {
  directory.write("torn", bytes);
  bool was_cut_short = false;
  try {
    return render_results(
        read_results(directory.path() / "torn", {.was_cut_short = &was_cut_short}), Format::json);
  } catch (const UsageError&) {
    return "";
  }
}

class GrowingFiles : public ::testing::TestWithParam<const char*> {};
INSTANTIATE_TEST_SUITE_P(Kinds, GrowingFiles, ::testing::Values("out", "out.gz"));

TEST_P(GrowingFiles, AreWholeAfterEachResultAndMendedWhereverAWriteEnds) {
  const Scratch directory;
  ResultFile results = file_of({});
  results.runs[0].argv.clear();
  Destination destination({Format::json, "--json", directory.path() / GetParam()});
  destination.start(file_body(results), file_end);
  for (const Task& task : tasks({})) {
    const std::string before = directory.read(GetParam());
    const std::string without = render_results(results, Format::json);
    results.results.push_back(result_taking(task, 1));
    results.results.back().id = results.results.size() - 1;
    destination.append(file_line(results.results.back()));
    const std::string after = directory.read(GetParam());
    const std::string with = render_results(results, Format::json);
    ASSERT_EQ(render_results(read_results(destination.path(), {}), Format::json), with);

    const auto unchanged =
        static_cast<std::size_t>(std::ranges::mismatch(before, after).in1 - before.begin());
    for (std::size_t cut = unchanged; cut <= after.size(); ++cut) {
      std::string torn = before;
      torn.replace(0, cut, after, 0, cut);
      // The new result counts once its own bytes are there, whatever became of the file's end.
      const auto expected = cut + file_end.size() >= after.size() ? ::testing::AnyOf(with, with)
                                                                  : ::testing::AnyOf(with, without);
      ASSERT_THAT(mended(directory, torn), expected) << cut;
      // After a power cut, the length may be there and the bytes not.
      torn.resize(after.size());
      ASSERT_THAT(mended(directory, torn), expected) << cut;
    }
  }
  std::string damaged = Json::parse(render_results(results, Format::json)).dump(2);
  damaged[damaged.find("\"status\"")] = '?';
  EXPECT_EQ(mended(directory, damaged), "");
  EXPECT_EQ(mended(directory, "someone's notes"), "");
}

}  // namespace
}  // namespace gpumalloc::driver
