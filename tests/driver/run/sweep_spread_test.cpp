// Sweeps spread over shards and devices.

#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <string>
#include <vector>

#include "tests/driver/sweeps.hpp"

namespace gpumalloc::driver {
namespace {

using nlohmann::json;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::UnorderedElementsAreArray;

TEST_F(Sweeps, ThreeShardsMergedHaveTheCasesOfAnUnbrokenOne) {
  ASSERT_EQ(run(sweep("--json unbroken")).code, 0);
  for (const int shard : {0, 1, 2}) {
    ASSERT_EQ(run(sweep(fmt::format("--shard {0}/3 --json part{0}", shard))).code, 0);
    const json part = read(fmt::format("part{}", shard));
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
              ::testing::Contains(::testing::ContainsRegex("bump.*size...64.*ok$")));
  EXPECT_EQ(read("out")["results"].size(), 4);
}

TEST_F(Sweeps, EachDeviceHasItsRunAndWholeGroups) {
  plan(fmt::format(R"({}, {{"allocator": "broken-fault,bump", "size": "1:6:1"}})", plain_grids));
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

}  // namespace
}  // namespace gpumalloc::driver
