// Sweeps, as a user runs them and as they get killed.

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>
#include <random>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "apps/gpumalloc-bench/keeping/growing_file.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"
#include "tests/driver/process.hpp"

namespace gpumalloc::driver {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::UnorderedElementsAreArray;
using Words = std::vector<std::string>;

constexpr std::string_view plain_grids =
    R"({"size": "16:64:16", "mode": "per-thread,per-warp,async"}, {"workload": "churn"},
       {"workload": "output", "size": [16, 32]})";
constexpr std::size_t plain_cases = 4 * 4 + 2 + 2;

/// A last grid that does not end until its timeout, which holds a sweep open.
std::string and_hang(std::string_view grids, std::string_view timeout = "100") {
  return formatted(R"({}, {{"allocator": "broken-hang", "size": 8, "timeout": {}}})", grids,
                   timeout);
}

std::string identity(const json& result) {
  return json::array({result["allocator"], result["workload"], result["mode"], result["params"]})
      .dump();
}

Words cases_of(const json& document) {
  Words cases;
  for (const json& result : document["results"]) {
    cases.push_back(identity(result) + result["status"].get<std::string>());
  }
  return cases;
}

/// Of a file in which each floor stands just before its cases.
void expect_with_floors(const json& document) {
  const auto device_of = [&](const json& result) {
    return document["runs"].at(result["run"].get<std::size_t>())["device"]["index"];
  };
  json floor;
  for (const json& result : document["results"]) {
    if (result["allocator"] == "floor") floor = result;
    if (result["workload"] == "output" || result["status"] != "ok") continue;
    EXPECT_EQ(result["params"]["size"], floor["params"]["size"]);
    EXPECT_EQ(device_of(result), device_of(floor));
    for (const auto& [name, phase] : result["phases"].items()) {
      EXPECT_EQ(
          phase.at("floor_ratio").get<double>(),
          phase["median_us"].get<double>() / floor["phases"][name]["median_us"].get<double>());
    }
  }
}

bool stopped_early(const json& document) {
  return std::ranges::any_of(document["runs"],
                             [](const json& run) { return run.contains("stopped_early"); });
}

class Sweeps : public testing::Test {
 protected:
  void SetUp() override { plan(plain_grids); }

  void plan(std::string_view grids) const {
    directory.write("s.json", formatted(R"({{"defaults": {{"executor": "cpu", "allocator": "bump",
        "threads": 64, "block": 64, "heap": "1MiB", "samples": 2}}, "grids": [{}]}})",
                                        grids));
  }

  static std::string sweep(std::string_view arguments) {
    return formatted("exec gpumalloc-bench-broken sweep s.json {}", arguments);
  }

  Finished run(const std::string& command) { return Process(directory, command).wait(); }
  [[nodiscard]] json read(const std::string& name) const {
    return json::parse(directory.read(name));
  }

  [[nodiscard]] std::size_t results_in(const std::string& name) const {
    const std::string text = directory.read(name);
    std::size_t count = 0;
    for (std::size_t at = 0; (at = text.find("\"series\":{}}", at + 1)) != std::string::npos;)
      ++count;
    return count;
  }

  /// Of the plain grids, and the floor of the case that hangs.
  [[nodiscard]] bool reaches_the_hang(const std::string& name) const {
    return eventually(
        [&] { return results_in(name) == plain_cases + 1 && json::accept(directory.read(name)); });
  }

  void expect_refusal(const std::string& command, const std::string& message) {
    const std::string before = directory.read("out");
    const Finished done = run(command);
    EXPECT_EQ(done.code, 2) << command;
    EXPECT_THAT(done.err, HasSubstr(message));
    EXPECT_EQ(std::ranges::count(done.err, '\n'), 1) << done.err;
    EXPECT_EQ(directory.read("out"), before);
  }

  Scratch directory;
};

class KilledSweeps : public Sweeps, public testing::WithParamInterface<const char*> {};

TEST_P(KilledSweeps, HaveTheCasesOfAnUnbrokenOneAfterTwentyKills) {
  const std::string grids =
      formatted(R"({}, {{"size": "80:1040:16", "mode": "per-thread,per-warp"}})", plain_grids);
  const std::string resume = sweep(formatted("--json out --resume -d {}", GetParam()));
  plan(and_hang(grids));
  std::mt19937 random(8);
  std::map<std::string, json> on_disk;
  for (std::size_t kill = 0; kill < 20; ++kill) {
    Process process(directory, resume);
    // Every other one strikes while the sweep starts up, or soon after.
    if (kill % 2 == 1) {
      const std::size_t wanted = std::min<std::size_t>(on_disk.size() + 1 + random() % 12, 150);
      ASSERT_TRUE(eventually([&] { return results_in("out") >= wanted; })) << process.err_so_far();
    }
    std::this_thread::sleep_for(
        std::chrono::microseconds(random() % (kill % 2 == 1 ? 5'000 : 50'000)));
    ASSERT_EQ(::kill(process.pid(), SIGKILL), 0);
    ASSERT_EQ(process.wait().code, -SIGKILL);

    const json left =
        json::parse(mend_results(directory.read("out")).value_or(R"({"results": []})"));
    ASSERT_GE(left["results"].size(), on_disk.size());
    for (const json& result : left["results"]) on_disk.emplace(identity(result), result["phases"]);
  }

  plan(and_hang(grids, "0.1"));
  ASSERT_EQ(run(resume).code, 1);
  ASSERT_EQ(run(sweep("--json unbroken")).code, 1);
  const json resumed = read("out");
  EXPECT_EQ(resumed["results"].size(), plain_cases + 61 * 3 + 2);
  EXPECT_EQ(cases_of(resumed), cases_of(read("unbroken")));
  EXPECT_GT(resumed["runs"].size(), 2);
  EXPECT_FALSE(stopped_early(resumed));
  expect_with_floors(resumed);
  for (const json& result : resumed["results"]) {
    const auto first = on_disk.find(identity(result));
    if (first == on_disk.end()) continue;
    EXPECT_EQ(result["phases"], first->second) << "it ran again";
  }
}

INSTANTIATE_TEST_SUITE_P(Devices, KilledSweeps, testing::Values("0", "0,1"));

TEST_F(Sweeps, ThreeShardsMergedHaveTheCasesOfAnUnbrokenOne) {
  ASSERT_EQ(run(sweep("--json unbroken")).code, 0);
  for (const int shard : {0, 1, 2}) {
    ASSERT_EQ(run(sweep(formatted("--shard {0}/3 --json part{0}", shard))).code, 0);
    const json part = read(formatted("part{}", shard));
    EXPECT_NEAR(static_cast<double>(part["results"].size()), plain_cases / 3.0, 2);
    expect_with_floors(part);
  }
  ASSERT_EQ(run("gpumalloc-bench merge part0 part1 part2 --keep all --json all").code, 0);
  EXPECT_THAT(cases_of(read("all")), UnorderedElementsAreArray(cases_of(read("unbroken"))));
  EXPECT_EQ(read("all")["results"].size(), plain_cases);

  const Finished resumed = run(sweep("--json all --resume"));
  EXPECT_THAT(resumed.err, HasSubstr("20 of 20 cases are finished"));
  EXPECT_EQ(cases_of(read("all")), cases_of(read("unbroken")));
}

TEST_F(Sweeps, AShardWithNoCasesStillWritesItsFile) {
  const Finished done = run(sweep("--shard 49/50 --resume --json out"));
  EXPECT_EQ(done.code, 0);
  EXPECT_THAT(done.err, HasSubstr("this shard has no cases"));
  EXPECT_EQ(read("out")["results"].size(), 0);
  EXPECT_EQ(read("out")["runs"].size(), 1);
  EXPECT_FALSE(stopped_early(read("out")));
}

TEST_F(Sweeps, WhatAKillLeavesIsAResultsFile) {
  plan(and_hang(plain_grids));
  Process process(directory, sweep("--json out"));
  ASSERT_TRUE(reaches_the_hang("out"));
  ASSERT_EQ(::kill(process.pid(), SIGKILL), 0);
  process.wait();
  EXPECT_TRUE(stopped_early(read("out")));
  EXPECT_EQ(run("gpumalloc-bench merge out --json merged").code, 0);
  EXPECT_EQ(cases_of(read("merged")), cases_of(read("out")));
  EXPECT_EQ(run("gpumalloc-bench compare out merged").code, 0);

  const std::string before = directory.read("out");
  const Finished missing = run(sweep("--json out --resume --dry-run"));
  EXPECT_THAT(missing.out, testing::MatchesRegex("-a broken-hang [^\n]*\n"));
  EXPECT_EQ(directory.read("out"), before);
}

TEST_F(Sweeps, AnInterruptStopsEveryDeviceAndWritesEveryFormat) {
  plan(R"({"allocator": "broken-hang", "size": [8, 16]})");
  Process process(directory, sweep("-d 0,1 --json out --csv c"));
  ASSERT_TRUE(eventually([&] { return results_in("out") == 2; })) << "both run at once";
  const std::vector<pid_t> workers = process.children();
  EXPECT_EQ(workers.size(), 2);
  ASSERT_EQ(::kill(process.pid(), SIGTERM), 0);
  const Finished done = process.wait();
  EXPECT_EQ(done.code, 143);
  EXPECT_THAT(done.err, HasSubstr("keeping the 2 of 4 cases"));
  EXPECT_TRUE(std::ranges::none_of(workers, is_running));
  EXPECT_TRUE(stopped_early(read("out")));
  EXPECT_THAT(directory.names(), ElementsAre("c", "out", "s.json"));
}

TEST_F(Sweeps, ADeviceThatIsLostLeavesTheOtherToFinish) {
  plan(R"({"allocator": "broken-hang,bump", "size": 8}, {"max-time": 1, "max-noise": 0})");
  Process process(directory, sweep("-d 0,1 --json out"));
  ASSERT_TRUE(
      eventually([&] { return directory.read("out").find(R"("size":"8")") != std::string::npos; }));
  // With no descriptors to spare, the first device cannot have a new worker.
  const rlimit few{3, 3};
  ASSERT_EQ(::prlimit(process.pid(), RLIMIT_NOFILE, &few, nullptr), 0);
  ASSERT_EQ(::kill(std::ranges::min(process.children()), SIGKILL), 0);
  const Finished done = process.wait();
  EXPECT_EQ(done.code, 3);
  EXPECT_THAT(done.err, HasSubstr("device 0 gives up"));
  EXPECT_THAT(cases_of(read("out")),
              testing::Contains(testing::ContainsRegex("bump.*size...64.*ok$")));
  EXPECT_EQ(read("out")["results"].size(), 4);
}

TEST_F(Sweeps, EachDeviceHasItsRunAndWholeGroups) {
  plan(formatted(R"({}, {{"allocator": "broken-fault,bump", "size": "1:6:1"}})", plain_grids));
  const Finished done = run(sweep("-d 2,5,2,7 --json out"));
  ASSERT_EQ(done.code, 1) << done.err;
  ASSERT_EQ(run(sweep("-d all --json one")).code, 1);
  const json document = read("out");
  EXPECT_EQ(cases_of(document), cases_of(read("one")));
  expect_with_floors(document);
  std::vector<int> devices;
  for (const json& each : document["runs"]) devices.push_back(each["device"]["index"]);
  EXPECT_THAT(devices, ElementsAre(2, 5, 7));
  EXPECT_EQ(done.out.find("alloc-free on"), done.out.rfind("alloc-free on")) << "one table";

  ASSERT_EQ(
      run("gpumalloc-bench --executor cpu -a bump -t 64 -s 16,32 --samples 1 -d 0,1 --json r").code,
      0);
  EXPECT_EQ(read("r")["runs"].size(), 2);
  expect_refusal("gpumalloc-bench --executor cpu -a bump -d 0,1 --profile", "one --device");
}

TEST_F(Sweeps, ResumingAFinishedSweepChangesNothing) {
  directory.write("mix.csv", "16,3\n100,1\n");
  directory.write("g.txt", "0 1\n1 2\n2 0\n");
  plan(
      R"({"workload": "all", "graph": ["g.txt", "rmat:4"], "operations": 4, "keys": 64},
          {"mode": "async"}, {"size-histogram": "mix.csv", "allocator": "bump,broken-overlap"}, {"size": "1MiB"})");
  const Finished first = run(sweep("--json out --resume"));
  ASSERT_EQ(first.code, 1) << first.err;
  const std::string before = directory.read("out");
  const Finished second = run(sweep("--json out --resume"));
  EXPECT_EQ(second.code, 1) << "the corrupt case still counts";
  EXPECT_EQ(directory.read("out"), before);
  EXPECT_EQ(second.out, first.out);
}

TEST_F(Sweeps, ResumingKeepsResultsThatTheSweepNoLongerHas) {
  ASSERT_EQ(run(sweep("--json out")).code, 0);
  const Words before = cases_of(read("out"));
  plan(R"({"size": [16, 4000]})");
  const Finished done = run(sweep("--json out --resume"));
  EXPECT_THAT(done.err, HasSubstr("2 of 4 cases are finished; 18 results of other cases are kept"));
  EXPECT_THAT(cases_of(read("out")), testing::IsSupersetOf(before));
  EXPECT_EQ(read("out")["results"].size(), plain_cases + 2);
}

TEST_F(Sweeps, ResumingMendsAFileThatWasCutShort) {
  ASSERT_EQ(run(sweep("--json whole")).code, 0);
  const std::string whole = directory.read("whole");
  for (const std::size_t length : {whole.size() / 2, whole.size() - 3, std::size_t{0}}) {
    directory.write("out", whole.substr(0, length));
    const Finished done = run(sweep("--json out --resume"));
    ASSERT_EQ(done.code, 0) << done.err;
    EXPECT_EQ(done.err.find("was cut short") != std::string::npos, length > 0);
    EXPECT_EQ(cases_of(read("out")), cases_of(read("whole")));
    expect_with_floors(read("out"));
  }
}

TEST_F(Sweeps, ResumingRefusesWhatItWouldMixOrLose) {
  ASSERT_EQ(run(sweep("--json out --shard 0/2")).code, 0);
  expect_refusal("gpumalloc-bench sweep s.json --json out --resume", "is from another build");
  const json own = read("out");
  const auto refuses_with = [&](const char* pointer, const json& value, const char* message) {
    json edited = own;
    edited[json::json_pointer(pointer)] = value;
    directory.write("out", edited.dump(1));
    expect_refusal(sweep("--json out --resume"), message);
  };
  refuses_with("/runs/0/executor", "gpu", "another kind of device");
  refuses_with("/runs/0/device/name", "Other", "another kind of device: Other");
  refuses_with("/runs/0/device/sms", 4, "another kind of device");
  refuses_with("/results/1/note", "mine",
               "results[1] is not as this build wrote it: /note would be lost");
  refuses_with("/note", "mine", "/note would be lost");
  refuses_with("/schema", 2, "newer than this build");
  directory.write("out", "someone's notes\n");
  expect_refusal(sweep("--json out --resume"), "out: ");
  for (const char* output : {"", "--json -", "--json /dev/null", "--csv out"}) {
    expect_refusal(sweep(formatted("--resume {}", output)), "--resume: needs --json");
  }

  directory.write("out", own.dump(1));
  ASSERT_EQ(run(sweep("--json out --resume")).code, 0) << "another layout is no fault";
  EXPECT_EQ(read("out")["results"].size(), plain_cases);
  expect_with_floors(read("out"));
}

TEST_F(Sweeps, WithoutResumeEveryEarlierFileIsSetAside) {
  directory.write("out", "first");
  fs::permissions(directory.path() / "out", fs::perms(0600));
  EXPECT_THAT(run(sweep("--json out --quiet")).err, HasSubstr("out.~1~"));
  const std::string second = directory.read("out");
  ASSERT_EQ(run(sweep("--json out")).code, 0);
  EXPECT_EQ(directory.read("out.~1~"), "first");
  EXPECT_EQ(directory.read("out.~2~"), second);
  EXPECT_EQ(fs::status(directory.path() / "out").permissions(), fs::perms(0600));
  EXPECT_THAT(directory.names(), ElementsAre("out", "out.~1~", "out.~2~", "s.json"));
}

TEST_F(Sweeps, BadInputTouchesNoFile) {
  directory.write("out", "earlier");
  expect_refusal(sweep("--json s.json"), "'s.json' is an input");
  expect_refusal("gpumalloc-bench sweep none.json --json out", "none.json: No such file");
  expect_refusal("gpumalloc-bench sweep --json out", "needs a sweep file");
  plan(R"({}, {"heap": "1TiB"})");
  expect_refusal(sweep("--json out"), "grids[1].heap: 1TiB is beyond the device");
  EXPECT_THAT(directory.names(), ElementsAre("out", "s.json"));
}

TEST_F(Sweeps, ASecondSweepAtOneOutputIsRefused) {
  plan(and_hang(plain_grids));
  Process first(directory, sweep("--json out"));
  ASSERT_TRUE(reaches_the_hang("out"));
  fs::create_symlink("out", directory.path() / "link");
  for (const char* arguments : {"--json out", "--json ./out --resume", "--json link"}) {
    expect_refusal(sweep(arguments), "another sweep is writing");
  }
  ASSERT_EQ(::kill(first.pid(), SIGINT), 0);
  EXPECT_EQ(first.wait().code, 130);
  EXPECT_EQ(read("out")["results"].size(), plain_cases + 1);
}

TEST_F(Sweeps, AFullDiskStopsItAndDamagesNothing) {
  // In blocks of 512 bytes. Only the sweep is limited, and not the file that takes its messages.
  const auto limited = [&](int blocks, std::string_view arguments) {
    return run(formatted("export TMPDIR=.; {{ (ulimit -f {}; {}); echo exit $?; }} 2>&1 | cat",
                         blocks, sweep(arguments)))
        .out;
  };
  const std::string said = limited(12, "--json out -d 0,1");
  EXPECT_THAT(said, HasSubstr("--json: cannot write 'out': File too large; keeping the"));
  EXPECT_THAT(said, testing::EndsWith("exit 3\n"));
  const std::string partial = directory.read("out");
  EXPECT_GT(read("out")["results"].size(), 2);
  EXPECT_LT(read("out")["results"].size(), plain_cases);
  EXPECT_TRUE(stopped_early(read("out")));

  for (const char* arguments : {"--json out --resume", "--json out"}) {
    EXPECT_THAT(limited(1, formatted("{} -d 0,1,2", arguments)),
                testing::EndsWith("File too large\nexit 3\n"));
    EXPECT_EQ(directory.read("out"), partial);
    EXPECT_THAT(directory.names(), ElementsAre("out", "s.json"));
  }
  ASSERT_EQ(run(sweep("--json out --resume -d 0,1")).code, 0);
  EXPECT_EQ(read("out")["results"].size(), plain_cases);
  expect_with_floors(read("out"));
}

TEST_F(Sweeps, AnOverrideSparesTheWorkloadsThatLackIt) {
  const auto listed = [&](std::string_view grid, std::string_view arguments) {
    plan(grid);
    return run(sweep(formatted("--dry-run {}", arguments)));
  };
  const std::string_view grid = R"({"workload": "alloc-free,callback,reclaim", "threads": 96})";
  const std::string cases = listed(grid, "--blocks-per-sm 1").out;
  EXPECT_THAT(cases, testing::ContainsRegex("alloc-free[^\n]*--blocks-per-sm 1"));
  EXPECT_THAT(cases, testing::ContainsRegex("callback[^\n]*--threads 96"));
  EXPECT_THAT(cases, testing::ContainsRegex("reclaim[^\n]*--threads 96"));
  EXPECT_THAT(listed(R"({"blocks-per-sm": 1})", "--blocks-per-sm none").out,
              HasSubstr("--threads 64"));

  const Finished bad =
      listed(R"({"workload": "callback", "threads": "many"})", "--blocks-per-sm 1");
  EXPECT_EQ(bad.code, 2);
  EXPECT_THAT(bad.err, HasSubstr("grids[0]: --threads"));
}

TEST_F(Sweeps, ALogShowsTheTimeLeft) {
  plan(and_hang(plain_grids));
  const Process process(directory, sweep("--json out"));
  EXPECT_TRUE(eventually([&] {
    return testing::Value(process.err_so_far(),
                          testing::ContainsRegex("21/22 in 0:[0-9]+, 0:[0-9]+ left\n"));
  })) << process.err_so_far();
}

}  // namespace
}  // namespace gpumalloc::driver
