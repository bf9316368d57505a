// How tasks are divided, and how their results are kept.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <string>
#include <vector>

#include "apps/gpumalloc-bench/cases/case_arguments.hpp"
#include "apps/gpumalloc-bench/cases/grid.hpp"
#include "apps/gpumalloc-bench/keeping/growing_file.hpp"
#include "apps/gpumalloc-bench/keeping/record_reader.hpp"
#include "apps/gpumalloc-bench/report/json.hpp"
#include "apps/gpumalloc-bench/schedule/agenda.hpp"
#include "apps/gpumalloc-bench/schedule/crew.hpp"
#include "apps/gpumalloc-bench/schedule/time_left.hpp"
#include "apps/gpumalloc-bench/support/errors.hpp"
#include "apps/gpumalloc-bench/support/gzip.hpp"
#include "tests/driver/fake_registry.hpp"
#include "tests/driver/process.hpp"

namespace gpumalloc::driver {
namespace {

using testing::ElementsAre;
using Indices = std::vector<std::size_t>;

simt::DeviceInfo gpu(int index, const std::string& name = "Big") {
  return {simt::Executor::gpu, index, name, 8, std::uint64_t{1} << 34};
}

std::vector<Task> tasks(const Axes& axes) {
  return tasks_of(Grid(fake_registry(), axes).cases(gpu(0), 1), {});
}

Record record_taking(const Task& task, double microseconds) {
  bench::Measurement measurement;
  measurement.phases.push_back({.name = "alloc", .samples_us = {microseconds}});
  measurement.caveat = "a brace } and a \"quote\"";
  return make_record(task.spec, {measurement, {}, 1});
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
  Dealer dealer(3);
  std::string hands;
  for (int group = 0; group < 15; ++group) hands += std::to_string(dealer.deal(2));
  EXPECT_EQ(hands, "012021201120102");
}

TEST(Devices, MustBeOfOneKind) {
  EXPECT_NO_THROW(require_one_kind(std::vector{gpu(0), gpu(1)}));
  EXPECT_THAT([] { require_one_kind(std::vector{gpu(0), gpu(1), gpu(2, "Small")}); },
              testing::ThrowsMessage<UsageError>(testing::HasSubstr("GPU 2 is Small")));
}

TEST(Agendas, ResumeAGroupOnTheDeviceOfItsFloorAndWithItsTime) {
  const std::vector<Task> all = tasks({{"allocator", "bump"}, {"size", "1,2,3"}});
  Agenda first(all);
  ASSERT_THAT(first.begin({}, std::vector{gpu(4), gpu(5), gpu(6)}),
              ElementsAre(Indices{0, 1}, Indices{2, 3}, Indices{4, 5}));
  first.finish(4, 2, record_taking(all[4], 4));
  first.finish(0, 0, record_taking(all[0], 2));

  Agenda second(all, first.so_far());
  EXPECT_EQ(second.finished(), 2);
  ASSERT_THAT(second.begin({}, std::vector{gpu(6), gpu(4)}),
              ElementsAre(Indices{2, 3, 5}, Indices{1}));
  EXPECT_EQ(second.finish(1, 1, record_taking(all[1], 12)).floor_ratio(), 6);
  EXPECT_EQ(second.finish(5, 0, record_taking(all[5], 12)).floor_ratio(), 3);

  const Results results = second.close();
  std::vector<int> devices;
  devices.reserve(results.records.size());
  for (const Record& record : results.records) {
    devices.push_back(results.runs.at(record.run).device.index);
  }
  EXPECT_THAT(devices, ElementsAre(4, 4, 6, 6));
  EXPECT_EQ(results.runs.size(), 4);
  EXPECT_TRUE(results.runs.back().stopped_early);
}

TEST(TimeLeftTest, JudgesACaseByItsOwnBackend) {
  const std::vector<Task> all = tasks({{"allocator", "bump"}, {"size", "1,2,3"}});
  TimeLeft left;
  for (const Task& task : all) left.expect(task.spec);
  EXPECT_EQ(left.seconds(), std::nullopt);
  left.finish(all[0].spec, 1);
  EXPECT_EQ(left.seconds(), 5);
  left.finish(all[1].spec, 100);
  left.finish(all[2].spec, 3);
  EXPECT_EQ(left.seconds(), 2 + 2 * 100);
}

TEST(StoredRecords, OfAnOutsideBackendOnAGpuAreReadBackWhole) {
  Record record = record_taking(tasks({{"size", "16-4096"}, {"block", "8x8"}}).at(1), 0.1);
  record.adapter = {"9153c55", 1U << 21, true};
  record.phases[0].registers = 32;
  record.phases[0].floor_us = 0.3;
  record.series["address_span"] = {1, 2.5};
  const Record read = read_record(fake_registry(), line_of(record));
  EXPECT_EQ(line_of(read), line_of(record));
  EXPECT_EQ(read.params, record.params);
  EXPECT_NEAR(read.floor_ratio().value_or(0), 1.0 / 3, 1e-12);

  driver::Run run{"0.1.0",        "abc-dirty", "0123", "2026-01-01T00:00:00Z",
                  {"name", "-a"}, gpu(3),      true};
  run.device.driver = "13.0";
  run.device.toolkit = "12.9";
  EXPECT_EQ(line_of(read_run(line_of(run))), line_of(run));
}

TEST(Agendas, GiveRatiosToCasesThatFinishedBeforeTheirFloor) {
  const std::vector<Task> all = tasks({{"allocator", "bump"}});
  Agenda agenda(all, {{{.device = gpu(0)}}, {record_taking(all[1], 12)}});
  ASSERT_THAT(agenda.begin({}, std::vector{gpu(0)}), ElementsAre(Indices{0}));
  agenda.finish(0, 0, record_taking(all[0], 3));
  EXPECT_EQ(agenda.close().records.at(1).floor_ratio(), 4);
}

TEST(GrowingFiles, ThatAreGzippedAreMendedWhereverAWriteEnds) {
  const Scratch directory;
  Results results{{{.version = "1", .device = gpu(0)}}, {}};
  Destination destination("--json", directory.path() / "out.gz");
  GrowingFile file(destination, results);
  const std::size_t closing = destination.encode(results_closing).size();
  for (const Task& task : tasks({})) {
    const std::string before = directory.read("out.gz");
    const std::string text_before = results_json(results);
    file.append(results.records.emplace_back(record_taking(task, 1)));
    const std::string after = directory.read("out.gz");
    ASSERT_EQ(whole_gzip_members(after), results_json(results));

    for (std::size_t cut = before.size() - closing; cut <= after.size(); ++cut) {
      std::string torn = before;
      torn.replace(0, cut, after, 0, cut);
      ASSERT_EQ(mend_results(torn),
                cut < after.size() - closing ? text_before : results_json(results));
    }
  }
}

TEST(GrowingFiles, AreWholeAfterEachResultAndMendedWhereverAWriteEnds) {
  const Scratch directory;
  Results results{{{.version = "1", .device = gpu(0)}}, {}};
  Destination destination("--json", directory.path() / "out");
  GrowingFile file(destination, results);
  for (const Task& task : tasks({})) {
    const std::string before = directory.read("out");
    file.append(results.records.emplace_back(record_taking(task, 1)));
    const std::string after = directory.read("out");
    ASSERT_EQ(after, results_json(results));

    const std::size_t result_end = after.size() - results_closing.size();
    for (std::size_t cut = before.size() - results_closing.size(); cut <= after.size(); ++cut) {
      std::string torn = before;
      torn.replace(0, cut, after, 0, cut);
      ASSERT_EQ(mend_results(torn), cut < result_end ? before : after) << torn;
      // After a power cut, the length may be there and the bytes not.
      torn.resize(after.size());
      ASSERT_EQ(mend_results(torn), cut < result_end ? before : after) << torn;
    }
  }
  const std::string spread = nlohmann::ordered_json::parse(directory.read("out")).dump(2);
  EXPECT_EQ(mend_results(spread.substr(0, spread.size() - 20)), std::nullopt);
  EXPECT_EQ(mend_results("someone's notes"), std::nullopt);
}

}  // namespace
}  // namespace gpumalloc::driver
