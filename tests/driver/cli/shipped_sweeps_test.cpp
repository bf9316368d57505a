// The sweep files that come with the project.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>
#include <string>

#include "apps/gpumalloc-bench/support/text.hpp"
#include "tests/driver/process.hpp"

namespace gpumalloc::driver {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using ::testing::ElementsAre;

const fs::path sources = GPUMALLOC_SOURCE_DIR;

class ShippedSweeps : public ::testing::Test {
 protected:
  static std::string shipped(const std::string& name, std::string_view arguments) {
    return fmt::format("gpumalloc-bench sweep {} --executor cpu {}",
                       shell_word((sources / "results/sweeps" / name).string()), arguments);
  }

  Finished run(const std::string& command) { return Process(directory, command).wait(); }

  Scratch directory;
};

TEST_F(ShippedSweeps, TheFirstReleasesSampleRuns) {
  const Finished done =
      run(fmt::format("gpumalloc-bench sweep {} --json out",
                      shell_word((sources / "tests/samples/sweep-v1.json").string())));
  ASSERT_EQ(done.code, 0) << done.err;
  EXPECT_THAT(done.err,
              ::testing::MatchesRegex("[^\n]*sweep-v1-sizes.csv: read 4 requests[^\n]*\n"));
  const json results = json::parse(directory.read("out"))["results"];
  ASSERT_EQ(results.size(), 4 * 3 + 2 + 2 + 2 + 1);
  EXPECT_EQ(results[0]["params"], json::parse(R"({"size": "16", "threads": 128, "block": "8x8",
                                                  "lanes": 32, "heap": 16777216, "seed": 1})"));
  EXPECT_EQ(results[15]["params"]["seed"], 7);
  EXPECT_EQ(results[17]["inputs"]["size"]["bins"], json::parse("[[16, 3], [1024, 1]]"));
  EXPECT_EQ(results[18]["params"]["graph"], "rmat:4");
}

TEST_F(ShippedSweeps, HaveTheirCasesWithAnotherBackend) {
  std::map<std::string, std::ptrdiff_t> counts;
  for (const auto& entry : fs::directory_iterator(sources / "results/sweeps")) {
    const std::string name = entry.path().filename();
    const Finished done = run(shipped(name, "-a bump --dry-run"));
    EXPECT_EQ(done.err, "") << name;
    counts[name] = std::ranges::count(done.out, '\n');
  }
  using ::testing::Pair;
  EXPECT_THAT(counts, ElementsAre(Pair("choosing.json", 7), Pair("quick.json", 14),
                                  Pair("sm-splits.json", 43), Pair("standard.json", 2 * 15),
                                  Pair("survey.json", 2 * (19 + 12 + 33 + 10) + 60)));
}

TEST_F(ShippedSweeps, RunInMiniatureWithTheirOwnBackends) {
  for (const auto& entry : fs::directory_iterator(sources / "results/sweeps")) {
    const Finished done = run(
        shipped(entry.path().filename(),
                "-t 64 --heap 2MiB --graph rmat:5 --iterations 2 --rounds 2 --samples 1 --json -"));
    ASSERT_EQ(done.code, 0) << entry.path() << done.err;
    const auto is_served = [](const json& result) {
      return result["allocator"] == "turnstile" && result["status"] == "ok";
    };
    EXPECT_TRUE(std::ranges::any_of(json::parse(done.out)["results"], is_served)) << entry.path();
  }
}

TEST_F(ShippedSweeps, KeepTheBuiltInHeapToSmallCases) {
  const Finished done = run(shipped("survey.json", "-a all --dry-run"));
  ASSERT_EQ(done.code, 0) << done.err;
  std::size_t own = 0;
  for (const std::string_view line : split(done.out, '\n')) {
    if (!line.starts_with("-a cuda-malloc")) continue;
    ++own;
    const auto number_after = [&](std::string_view flag) {
      return std::stoull(std::string(line.substr(line.find(flag) + flag.size())));
    };
    const bool is_graph = line.find("-w graph") != std::string_view::npos;
    EXPECT_LE(is_graph ? 1ULL << number_after("rmat:")
                       : number_after("--threads ") * number_after("--lanes ") / 32,
              100'000)
        << line;
    if (::testing::Value(std::string(line), ::testing::ContainsRegex("capacity|fragmentation"))) {
      EXPECT_LE(number_after("--heap "), 128U << 20) << line;
    }
  }
  // A build may leave that backend out.
  EXPECT_EQ(own > 0, run("gpumalloc-bench list").out.find("cuda-malloc") != std::string::npos);
}

}  // namespace
}  // namespace gpumalloc::driver
