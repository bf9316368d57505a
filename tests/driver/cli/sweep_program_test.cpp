// One sweep, as a user runs it: its options, its output file and its log.

#include <csignal>
#include <filesystem>
#include <string>

#include "tests/driver/sweeps.hpp"

namespace gpumalloc::driver {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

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
    expect_refusal(sweep(arguments), "another command is writing");
  }
  ASSERT_EQ(::kill(first.pid(), SIGINT), 0);
  EXPECT_EQ(first.wait().code, 130);
  EXPECT_EQ(read("out")["results"].size(), plain_cases + 1);
}

TEST_F(Sweeps, AFullDiskStopsItAndDamagesNothing) {
  // In blocks of 512 bytes. Only the sweep is limited, and not the file that takes its messages.
  const auto limited = [&](int blocks, std::string_view arguments) {
    return run(fmt::format("export TMPDIR=.; {{ (ulimit -f {}; {}); echo exit $?; }} 2>&1 | cat",
                           blocks, sweep(arguments)))
        .out;
  };
  const std::string said = limited(20, "--json out -d 0,1");
  EXPECT_THAT(said, HasSubstr("--json: cannot write 'out': File too large; keeping the"));
  EXPECT_THAT(said, ::testing::EndsWith("exit 3\n"));
  const std::string partial = directory.read("out");
  EXPECT_GT(read("out")["results"].size(), 2);
  EXPECT_LT(read("out")["results"].size(), plain_cases);
  EXPECT_TRUE(stopped_early(read("out")));

  for (const char* arguments : {"--json out --resume", "--json out"}) {
    EXPECT_THAT(limited(1, fmt::format("{} -d 0,1,2", arguments)),
                ::testing::EndsWith("File too large\nexit 3\n"));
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
    return run(sweep(fmt::format("--dry-run {}", arguments)));
  };
  const std::string_view grid = R"({"workload": "alloc-free,callback,reclaim", "threads": 96})";
  const std::string cases = listed(grid, "--blocks-per-sm 1").out;
  EXPECT_THAT(cases, ::testing::ContainsRegex("alloc-free[^\n]*--blocks-per-sm 1"));
  EXPECT_THAT(cases, ::testing::ContainsRegex("callback[^\n]*--threads 96"));
  EXPECT_THAT(cases, ::testing::ContainsRegex("reclaim[^\n]*--threads 96"));
  EXPECT_THAT(listed(R"({"blocks-per-sm": 1})", "--blocks-per-sm none").out,
              HasSubstr("--threads 64"));

  const Finished bad =
      listed(R"({"workload": "callback", "threads": "many"})", "--blocks-per-sm 1");
  EXPECT_EQ(bad.code, 2);
  EXPECT_THAT(bad.err, HasSubstr("grids[0].threads: "));
}

TEST_F(Sweeps, ALogShowsTheTimeLeft) {
  plan(and_hang(plain_grids));
  const Process process(directory, sweep("--json out"));
  EXPECT_TRUE(eventually([&] {
    return ::testing::Value(process.err_so_far(),
                            ::testing::ContainsRegex("21/22 in 0:[0-9]+, 0:[0-9]+ left\n"));
  })) << process.err_so_far();
}

TEST_F(Sweeps, BadUsageIsNotBlamedOnTheFile) {
  expect_refusal(sweep("--shard 3/3"),
                 ": --shard: there is no shard 3; they are numbered from 0 to 2");
  expect_refusal(sweep("--shard 3"), ": --shard: '3' is not I/N");
  expect_refusal(sweep("--shard 0/0"), ": --shard: '0' is too small");
  expect_refusal(sweep("other.json"), ": sweep: takes one file");
}

}  // namespace
}  // namespace gpumalloc::driver
