// The service's options, callbacks and --profile, as a user runs them.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <string>
#include <vector>

#include "apps/gpumalloc-bench/support/text.hpp"
#include "tests/driver/process.hpp"

namespace gpumalloc::driver {
namespace {

using nlohmann::json;
using ::testing::HasSubstr;
using Words = std::vector<std::string>;

class ServiceProgram : public ::testing::Test {
 protected:
  Finished run(const std::string& arguments, const std::string& environment = "") {
    return Process(directory_, fmt::format("exec env {} gpumalloc-bench --executor cpu {}",
                                           environment, arguments))
        .wait();
  }

  json results(const std::string& arguments, const std::string& environment = "") {
    const Finished done = run(arguments + " --json -", environment);
    EXPECT_EQ(done.code, 0) << done.err;
    return json::parse(done.out).at("results");
  }

  /// The cases, without the options that they all have.
  Words cases(const std::string& arguments) {
    std::string text = run("--dry-run -a bump --block 32 --heap 1M " + arguments).out;
    for (const std::string common : {"-a ", " -w alloc-free -m", " --size 64", " --seed 1",
                                     " --block 32 --lanes 32 --heap 1048576"}) {
      for (std::size_t at = 0; (at = text.find(common)) != std::string::npos;) {
        text.erase(at, common.size());
      }
    }
    const auto lines = split(text, '\n');
    return {lines.begin(), lines.end() - 1};
  }

  [[nodiscard]] const Scratch& directory() const { return directory_; }

 private:
  Scratch directory_;
};

constexpr const char* small_service = "-a bump -t 128 --block 64 --heap 16M ";

TEST_F(ServiceProgram, TheServicesAxesMakeNoDuplicatesOfDirectCases) {
  EXPECT_EQ(cases("-t 64 -m per-warp,async --manager-sms 1,auto,2 --launch SPLIT,auto"),
            (Words{"floor per-thread --threads 64", "bump per-warp --threads 64",
                   "bump async --threads 64 --manager-sms 1 --collector-sms 2 --app-sms 5 "
                   "--launch split",
                   "bump async --threads 64 --manager-sms 2 --collector-sms 2 --app-sms 4 "
                   "--launch split"}));
}

TEST_F(ServiceProgram, EachThreadCountThatBlocksPerSmMakesHasItsFloor) {
  const std::string service = "bump async --manager-sms 2 --collector-sms 2 --app-sms ";
  EXPECT_EQ(cases("-m per-thread,async --blocks-per-sm 2 --app-sms rest,3"),
            (Words{"floor per-thread --threads 512", "bump per-thread --blocks-per-sm 2",
                   "floor per-thread --threads 256", service + "4 --blocks-per-sm 2 --launch split",
                   "floor per-thread --threads 192 --app-sms 3",
                   "bump per-thread --app-sms 3 --blocks-per-sm 2",
                   service + "3 --blocks-per-sm 2 --launch split"}));
}

TEST_F(ServiceProgram, RefusesOptionsThatContradictEachOther) {
  for (const auto& [arguments, cause] :
       {std::pair{"-m async --manager-sms rest", "only one may be rest"},
        {"--manager-sms 2,REST --collector-sms rest --app-sms 2", "only one may be rest"},
        {"-t 64 --blocks-per-sm 1", "each sets the number of threads"},
        {"--app-sms 0", "too small"},
        {"--launch fuse", "did you mean 'fused'"},
        {"--profile -a bump -s 16,32", "takes one case, and these options make 2"}}) {
    const Finished done = run(arguments);
    EXPECT_EQ(done.code, 2) << arguments;
    EXPECT_THAT(done.err, HasSubstr(cause));
  }
}

TEST_F(ServiceProgram, TheTwoLaunchesAreTwoRecordsWithOneFloor) {
  const json found =
      results(std::string(small_service) + "-m async --launch split,fused --samples 2");
  ASSERT_EQ(found.size(), 3);
  for (const auto& [index, launch] : {std::pair{1, "split"}, {2, "fused"}}) {
    EXPECT_EQ(found[index]["params"]["launch"], launch);
    EXPECT_EQ(found[index]["params"]["app-sms"], 4);
    EXPECT_TRUE(found[index]["phases"]["alloc"].contains("floor_ratio"));
  }
}

TEST_F(ServiceProgram, TheTableShowsWhatOnlySomeRowsHave) {
  const std::string table =
      run(std::string(small_service) + "-m per-thread,async --manager-sms 1,2 --samples 1").out;
  EXPECT_THAT(table, ::testing::ContainsRegex("manager-sms +app-sms +allocator"));
  EXPECT_THAT(table, ::testing::ContainsRegex("- +- +bump +per-thread"));
  EXPECT_THAT(table, HasSubstr("In async: collector-sms 2, launch split."));
}

TEST_F(ServiceProgram, AutoFusesWhenLaunchesBlock) {
  for (const auto& [environment, launch] : {std::pair{"CUDA_LAUNCH_BLOCKING=1", "fused"},
                                            {"CUDA_DEVICE_MAX_CONNECTIONS=1", "fused"},
                                            {"CUDA_LAUNCH_BLOCKING=0", "split"}}) {
    EXPECT_THAT(run("--dry-run -a bump -m service", environment).out,
                HasSubstr(fmt::format("--launch {}", launch)));
  }
}

TEST_F(ServiceProgram, AnImpossibleSplitIsUnsupported) {
  const json found =
      results(std::string(small_service) + "-m async --manager-sms 9 --samples 1").at(1);
  EXPECT_EQ(found["status"], "unsupported");
  EXPECT_THAT(found["message"], HasSubstr("--manager-sms 5 --collector-sms 2 --app-sms 1"));
}

TEST_F(ServiceProgram, CallbacksHaveNoAllocatorAxis) {
  const json found =
      results("-w callback -a all -m per-thread,async,per-warp -t 70 --iterations 3 --samples 2");
  ASSERT_EQ(found.size(), 3);
  for (const int index : {0, 1}) {
    EXPECT_EQ(found[index]["status"], "ok");
    EXPECT_EQ(found[index]["allocator"], "none");
    EXPECT_EQ(found[index]["requests"], 210);
    EXPECT_GT(found[index]["metrics"]["round_trip_us"], 0);
    EXPECT_EQ(found[index]["phases"]["callback"]["samples_us"].size(), 2);
  }
  EXPECT_EQ(found[2]["status"], "unsupported");
}

TEST_F(ServiceProgram, ProfileRunsOneColdAndOneWarmRoundWithoutTheFloor) {
  const json found = results(std::string(small_service) + "-m async --profile");
  ASSERT_EQ(found.size(), 1);
  EXPECT_EQ(found[0]["params"]["launch"], "fused");
  EXPECT_THAT(found[0]["message"], HasSubstr("profiled"));
  EXPECT_TRUE(found[0]["phases"]["alloc"].contains("cold_us"));
  EXPECT_EQ(found[0]["phases"]["alloc"]["samples_us"].size(), 1);
}

#ifdef GPUMALLOC_NVTX_INJECTION
TEST_F(ServiceProgram, ProfileMarksEachPhaseInTheProcessThatWasStarted) {
  Process process(directory(), fmt::format("exec env NVTX_INJECTION64_PATH='{}' gpumalloc-bench "
                                           "--executor cpu --profile --samples 2 -m async {}",
                                           GPUMALLOC_NVTX_INJECTION, small_service));
  const std::string prefix = fmt::format("nvtx {} gpumalloc@", process.pid());
  const std::string whole_case = prefix + "bump alloc-free async 64 B 128 threads\n";
  // Once for the set-up, and again for a profiler that has only then been started.
  std::string expected = fmt::format("{0}{1}\n{0}", whole_case, prefix);
  for (const char* round : {"cold round", "warm round", "warm round"}) {
    expected += fmt::format("{}{}\n", prefix, round);
    for (const char* phase : {"alloc", "check", "free"})
      expected += fmt::format("{0}{1}\n{0}\n", prefix, phase);
    expected += prefix + '\n';
  }
  EXPECT_EQ(process.wait().err,
            fmt::format("{}{}\nnvtx {} exit\n", expected, prefix, process.pid()));
}

TEST_F(ServiceProgram, EachProcessOfACaseClosesItsRangesAndExitsInOrder) {
  const Finished done =
      run(fmt::format("{} -w latency --fill 0 --samples 7 --processes 7", small_service),
          fmt::format("NVTX_INJECTION64_PATH='{}'", GPUMALLOC_NVTX_INJECTION));
  std::map<std::string_view, int> open_ranges;
  std::set<std::string_view> exited;
  for (const std::string_view line : split(done.err, '\n')) {
    if (!line.starts_with("nvtx ")) continue;
    const std::string_view process = split(line, ' ')[1];
    if (line.ends_with(" exit")) {
      exited.insert(process);
    } else {
      open_ranges[process] += line.ends_with('@') ? -1 : 1;
    }
  }
  EXPECT_EQ(open_ranges.size(), 7);
  EXPECT_THAT(open_ranges, ::testing::Each(::testing::Pair(::testing::_, 0)));
  EXPECT_EQ(exited.size(), 7);
}
#endif

}  // namespace
}  // namespace gpumalloc::driver
