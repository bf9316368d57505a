#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "apps/gpumalloc-bench/support/text.hpp"
#include "tests/driver/process.hpp"

// For tests that run sweeps as a user does, and read what they leave.
namespace gpumalloc::driver {

inline constexpr std::string_view plain_grids =
    R"({"size": "16:64:16", "mode": "per-thread,per-warp,async"}, {"workload": "churn"},
       {"workload": "output", "size": [16, 32]})";
inline constexpr std::size_t plain_cases = 4 * 4 + 2 + 2;

/// A last grid that does not end until its timeout, which holds a sweep open.
inline std::string and_hang(std::string_view grids, std::string_view timeout = "100") {
  return fmt::format(R"({}, {{"allocator": "broken-hang", "size": 8, "timeout": {}}})", grids,
                     timeout);
}

inline std::string identity(const nlohmann::json& result) {
  return nlohmann::json::array(
             {result["allocator"], result["workload"], result["mode"], result["params"]})
      .dump();
}

inline std::vector<std::string> cases_of(const nlohmann::json& document) {
  std::vector<std::string> cases;
  for (const nlohmann::json& result : document["results"]) {
    cases.push_back(identity(result) + result["status"].get<std::string>());
  }
  return cases;
}

/// Of a file in which each floor stands just before its cases.
inline void expect_with_floors(const nlohmann::json& document) {
  const auto device_of = [&](const nlohmann::json& result) {
    return document["runs"].at(result["run"].get<std::size_t>())["device"]["index"];
  };
  nlohmann::json floor;
  for (const nlohmann::json& result : document["results"]) {
    if (result["allocator"] == "floor") floor = result;
    if (result["workload"] == "output" || result["status"] != "ok") continue;
    EXPECT_EQ(result["params"]["size"], floor["params"]["size"]);
    EXPECT_EQ(device_of(result), device_of(floor));
    EXPECT_EQ(result.value("floor", result["id"]), floor["id"]);
    for (const auto& [name, phase] : result["phases"].items()) {
      EXPECT_EQ(
          phase.at("floor_ratio").get<double>(),
          phase["median_us"].get<double>() / floor["phases"][name]["median_us"].get<double>());
    }
  }
}

inline bool stopped_early(const nlohmann::json& document) {
  return std::ranges::any_of(
      document["runs"], [](const nlohmann::json& run) { return run.contains("stopped_early"); });
}

class Sweeps : public ::testing::Test {
 protected:
  void SetUp() override { plan(plain_grids); }

  void plan(std::string_view grids) const {
    directory.write("s.json", fmt::format(R"({{"defaults": {{"executor": "cpu", "allocator": "bump",
        "threads": 64, "block": 64, "heap": "1MiB", "samples": 2}}, "grids": [{}]}})",
                                          grids));
  }

  static std::string sweep(std::string_view arguments) {
    return fmt::format("exec gpumalloc-bench-broken sweep s.json {}", arguments);
  }

  Finished run(const std::string& command) { return Process(directory, command).wait(); }
  [[nodiscard]] nlohmann::json read(const std::string& name) const {
    return nlohmann::json::parse(directory.read(name));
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
    return eventually([&] {
      return results_in(name) == plain_cases + 1 && nlohmann::json::accept(directory.read(name));
    });
  }

  void expect_refusal(const std::string& command, const std::string& message) {
    const std::string before = directory.read("out");
    const Finished done = run(command);
    EXPECT_EQ(done.code, 2) << command;
    EXPECT_THAT(done.err, ::testing::HasSubstr(message));
    EXPECT_EQ(std::ranges::count(done.err, '\n'), 1) << done.err;
    EXPECT_EQ(directory.read("out"), before);
  }

  Scratch directory;
};

}  // namespace gpumalloc::driver
