#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "apps/gpumalloc-bench/axes/choices.hpp"
#include "apps/gpumalloc-bench/input/stored_options.hpp"
#include "apps/gpumalloc-bench/report/format.hpp"
#include "apps/gpumalloc-bench/schedule/plan.hpp"
#include "apps/gpumalloc-bench/supervision/settings.hpp"
#include "bench/registry.hpp"

namespace gpumalloc::driver {

/// What every command that runs jobs is told.
struct JobOptions {
  Supervision supervision;
  std::uint64_t seed = 1;
  bool quiet = false;
};

struct RunCommand {
  std::vector<std::string> argv;
  Axes axes;
  JobOptions jobs;
  std::vector<int> devices{0};  ///< Empty is all.
  bench::Sampling sampling;
  std::map<std::string, std::string> stated_effort;  ///< The options of `Effort`, as typed.
  std::vector<OutputRequest> outputs;
  bool dry_run = false;

  [[nodiscard]] Effort effort() const {
    return {sampling, jobs.supervision.timeout_seconds, stated_effort};
  }
};

struct SweepCommand {
  std::vector<std::string> argv;
  std::string path;
  /// The options that a sweep file may have too, as typed, by long name.
  std::map<std::string, std::string, std::less<>> overrides;
  Shard shard;
  bool resume = false;
  bool dry_run = false;
  bool quiet = false;
};

struct ListCommand {
  std::optional<std::string> json_path;
};

struct VerifyCommand {
  std::string allocators = "all";
  JobOptions jobs;
};

/// `--help` or `--version`.
struct PrintCommand {
  std::string text;
};

using Command = std::variant<RunCommand, SweepCommand, ListCommand, VerifyCommand, MergeCommand,
                             CompareCommand, PrintCommand>;

/// `argv` starts with the program's name. Throws UsageError. Axes and paths stay as typed.
Command parse_command_line(const bench::Registry& registry, std::span<const std::string> argv);

}  // namespace gpumalloc::driver
