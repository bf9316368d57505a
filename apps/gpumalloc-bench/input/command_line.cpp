#include "apps/gpumalloc-bench/input/command_line.hpp"

#include <array>
#include <string_view>

#include "apps/gpumalloc-bench/axes/axis_help.hpp"
#include "apps/gpumalloc-bench/axes/names.hpp"
#include "apps/gpumalloc-bench/input/parser.hpp"
#include "apps/gpumalloc-bench/input/settings.hpp"
#include "apps/gpumalloc-bench/input/sweep_file.hpp"
#include "apps/gpumalloc-bench/support/errors.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

using Text = const std::string&;

constexpr const char* run_footer =
    R"(An axis takes a list, and the cases are the product of the axes:
  gpumalloc-bench -a cuda-malloc,ouroboros -m per-thread,per-warp -s 16:4096:x4,16-4096 -t 100k
With no axis, a short comparison of the default allocators runs.

Commands, each with its own --help:
  run      Measure (the default)
  sweep    Measure the grids of a file; it can be resumed and sharded
  list     Show the allocators, modes, workloads and devices
  verify   Run the conformance suite
  merge    Join results files
  compare  Show what changed between two results files)";

constexpr const char* sweep_footer =
    R"(FILE is JSON, with comments, whose keys are these options without their dashes:
  {"defaults": {"threads": "100k"}, "grids": [{"size": [16, 64]}, {"workload": "churn"}]}
An option given here overrides the file's in every grid.)";

void add_axes(Parser& parser, const bench::Registry& registry, Axes& axes) {
  const auto keep = [&axes](Text flag, Text text) { axes[flag.substr(2)] = text; };
  parser.list("-a,--allocator", "Backends, or all (the default set; see list)", keep);
  parser.list("-w,--workload", formatted("Workloads, or all ({})", registry.workloads.at(0).name),
              keep);
  parser.list("-m,--mode", formatted("Modes, or all ({})", bench::modes.front().name), keep);
  for (const auto& [flags, text, owner] : describe_axes(registry)) {
    parser.list(flags, text, keep, owner.empty() ? "Axes" : "Axes of " + owner);
  }
}

/// Fills in `command` through the options' readers, and returns it.
template <class Specific>
Command parse(Parser& parser, std::span<const std::string> arguments, const Specific& command) {
  if (std::optional<std::string> text = parser.read(arguments))
    return PrintCommand{std::move(*text)};
  return command;
}

Command parse_run(const bench::Registry& registry, std::span<const std::string> argv,
                  std::span<const std::string> arguments) {
  RunCommand run;
  run.argv.assign(argv.begin(), argv.end());
  Parser parser("gpumalloc-bench [run]", "Benchmarks allocators called inside GPU kernels.",
                run_footer);
  for (const Setting& setting : settings_of(run)) parser.option(setting);
  parser.flag("--dry-run", "List the cases, and run none", run.dry_run);
  parser.flag("--profile", "Run one case in this process for Nsight: one cold and one warm round",
              run.jobs.supervision.profile);
  parser.flag("--quiet", "Show no progress and no notices", run.jobs.quiet);
  add_axes(parser, registry, run.axes);
  return parse(parser, arguments, run);
}

Command parse_sweep(const bench::Registry& registry, std::span<const std::string> argv,
                    std::span<const std::string> arguments) {
  SweepCommand sweep;
  sweep.argv.assign(argv.begin(), argv.end());
  Parser parser("gpumalloc-bench sweep FILE",
                "Measures the grids of a file. Each case is in the --json file as it finishes.",
                sweep_footer);
  std::vector<std::string> paths;
  parser.paths(paths);
  parser.flag("--resume", "Run only the cases that the --json file lacks or has outdated",
              sweep.resume);
  parser.option("--shard", "I/N", "Run only share I of N, counted from 0",
                [&](Text flag, Text text) { sweep.shard = parse_shard(flag, text); });
  const auto keep = [&](Text flag, Text text) { sweep.overrides[flag.substr(2)] = text; };
  RunCommand unused;
  for (Setting& setting : settings_of(unused)) {
    setting.read = keep;
    parser.option(setting);
  }
  parser.flag("--dry-run", "List the cases that would run, and run none", sweep.dry_run);
  parser.flag("--quiet", "Show no progress and no notices", sweep.quiet);
  add_axes(parser, registry, sweep.overrides);
  parser.list(formatted("--{}", exclude_key), "Backends to leave out, beside the file's", keep);

  if (std::optional<std::string> text = parser.read(arguments)) return PrintCommand{*text};
  if (paths.empty() || paths.front().empty()) throw UsageError("sweep", "needs a sweep file");
  if (paths.size() > 1) {
    throw UsageError("sweep", formatted("takes one file, not '{}' and '{}'; a list takes commas",
                                        paths[0], paths[1]));
  }
  sweep.path = paths.front();
  return sweep;
}

Command parse_list(std::span<const std::string> arguments) {
  ListCommand list;
  Parser parser("gpumalloc-bench list", "Shows the allocators, modes, workloads and devices.");
  parser.option("--json", "PATH", "Write the list as JSON; - is standard output",
                [&](Text /*flag*/, Text text) { list.json_path = text; });
  return parse(parser, arguments, list);
}

Command parse_verify(std::span<const std::string> arguments) {
  VerifyCommand verify;
  Parser parser("gpumalloc-bench verify", "Runs the conformance suite.");
  for (const Setting& setting : settings_of(verify)) parser.option(setting);
  parser.flag("--quiet", "Show only the failures and the totals", verify.jobs.quiet);
  parser.list("-a,--allocator", "Backends (all)",
              [&](Text /*flag*/, Text text) { verify.allocators = text; });
  return parse(parser, arguments, verify);
}

/// For a command that declares its options in a file of its own.
template <class Specific>
Command parse_declared(std::span<const std::string> arguments) {
  Specific command;
  Parser parser = parser_for(command);
  return parse(parser, arguments, command);
}

}  // namespace

Command parse_command_line(const bench::Registry& registry, std::span<const std::string> argv) {
  std::span<const std::string> arguments = argv.subspan(argv.empty() ? 0 : 1);
  std::string_view command = "run";
  if (!arguments.empty() && !arguments.front().starts_with('-')) {
    constexpr std::array<std::string_view, 6> commands{"run",    "sweep", "list",
                                                       "verify", "merge", "compare"};
    command = commands.at(find_name("command", arguments.front(), commands));
    arguments = arguments.subspan(1);
  }
  if (command == "sweep") return parse_sweep(registry, argv, arguments);
  if (command == "list") return parse_list(arguments);
  if (command == "verify") return parse_verify(arguments);
  if (command == "merge") return parse_declared<MergeCommand>(arguments);
  if (command == "compare") return parse_declared<CompareCommand>(arguments);
  return parse_run(registry, argv, arguments);
}

}  // namespace gpumalloc::driver
