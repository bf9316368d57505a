// Sweeps that are killed, and resumed.

#include <algorithm>
#include <chrono>
#include <csignal>
#include <map>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "apps/gpumalloc-bench/results/json.hpp"
#include "apps/gpumalloc-bench/results/reader.hpp"
#include "tests/driver/sweeps.hpp"

namespace gpumalloc::driver {
namespace {

using nlohmann::json;
using ::testing::HasSubstr;

class KilledSweeps : public Sweeps, public ::testing::WithParamInterface<const char*> {};

TEST_P(KilledSweeps, HaveTheCasesOfAnUnbrokenOneAfterTwentyKills) {
  const std::string grids =
      fmt::format(R"({}, {{"size": "80:1040:16", "mode": "per-thread,per-warp"}})", plain_grids);
  const std::string resume = sweep(fmt::format("--json out --resume -d {}", GetParam()));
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

    if (directory.read("out").empty()) continue;
    bool was_cut_short = false;
    const json left = json::parse(
        file_body(read_results(directory.path() / "out", {.was_cut_short = &was_cut_short}))
            .append(file_end));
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

INSTANTIATE_TEST_SUITE_P(Devices, KilledSweeps, ::testing::Values("0", "0,1"));

TEST_F(Sweeps, WhatAKillLeavesIsAResultsFile) {
  plan(and_hang(plain_grids));
  Process process(directory, sweep("--json out"));
  ASSERT_TRUE(reaches_the_hang("out"));
  ASSERT_EQ(::kill(process.pid(), SIGKILL), 0);
  process.wait();
  EXPECT_TRUE(stopped_early(read("out")));
  EXPECT_EQ(run("gpumalloc-bench merge out --json merged").code, 0);
  EXPECT_EQ(cases_of(read("merged")), cases_of(read("out")));
  const Finished compared = run("gpumalloc-bench compare merged out");
  EXPECT_EQ(compared.code, 1);
  EXPECT_THAT(compared.out + compared.err, ::testing::HasSubstr("stopped early"));

  const std::string before = directory.read("out");
  const Finished missing = run(sweep("--json out --resume --dry-run"));
  EXPECT_THAT(missing.out, ::testing::MatchesRegex("-a broken-hang [^\n]*\n"));
  EXPECT_EQ(directory.read("out"), before);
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
  const std::vector<std::string> before = cases_of(read("out"));
  plan(R"({"size": [16, 4000]})");
  const Finished done = run(sweep("--json out --resume"));
  EXPECT_THAT(done.err, HasSubstr("2 of 4 cases are finished; 18 results of other cases are kept"));
  EXPECT_THAT(cases_of(read("out")), ::testing::IsSupersetOf(before));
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

TEST_F(Sweeps, ResumingRefusesWhatItWouldMixAndKeepsWhatItDoesNotKnow) {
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
  refuses_with("/schema", 3, "newer than this build");
  directory.write("out", "someone's notes\n");
  expect_refusal(sweep("--json out --resume"), "out: ");
  for (const char* output : {"", "--json -", "--json /dev/null", "--csv out"}) {
    expect_refusal(sweep(fmt::format("--resume {}", output)), "--resume: needs --json");
  }

  json annotated = own;
  annotated["note"] = annotated["results"][1]["note"] = "mine";
  directory.write("out", annotated.dump(1));
  ASSERT_EQ(run(sweep("--json out --resume")).code, 0) << "another layout is no fault";
  EXPECT_EQ(read("out")["results"].size(), plain_cases);
  EXPECT_EQ(read("out")["note"], "mine");
  EXPECT_EQ(read("out")["results"][1]["note"], "mine");
  expect_with_floors(read("out"));
}

}  // namespace
}  // namespace gpumalloc::driver
