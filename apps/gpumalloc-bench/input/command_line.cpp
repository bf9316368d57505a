#include "apps/gpumalloc-bench/input/command_line.hpp"

#include <array>
#include <limits>
#include <string_view>

#include "apps/gpumalloc-bench/input/axis_help.hpp"
#include "apps/gpumalloc-bench/input/names.hpp"
#include "apps/gpumalloc-bench/input/parser.hpp"
#include "apps/gpumalloc-bench/input/values.hpp"
#include "apps/gpumalloc-bench/support/errors.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

using Text = const std::string&;

constexpr double most_seconds = 1e6;
constexpr std::uint64_t most_samples = 1'000'000;

constexpr const char* run_footer =
    R"(An axis takes a list, and the cases are the product of the axes:
  gpumalloc-bench -a cuda-malloc,ouroboros -m per-thread,per-warp -s 16:4096:x4,16-4096 -t 100k
With no axis, a short comparison of the default allocators runs.

Commands, each with its own --help:
  run      Measure (the default)
  list     Show the allocators, modes, workloads and devices
  verify   Run the conformance suite
  merge    Join results files
  compare  Show what changed between two results files)";

void add_job_options(Parser& parser, JobOptions& jobs) {
  Supervision& supervision = jobs.supervision;
  parser.option("--executor", "NAME", "auto (the default), gpu or cpu", [&](Text flag, Text text) {
    constexpr std::array<std::string_view, 3> names{"auto", "gpu", "cpu"};
    constexpr std::array<std::optional<simt::Executor>, 3> executors{
        std::nullopt, simt::Executor::gpu, simt::Executor::cpu};
    supervision.executor = executors.at(find_name(flag, text, names));
  });
  parser.option("-d,--device", "INDEX", "The GPU to use (0)", [&](Text flag, Text text) {
    supervision.device =
        static_cast<int>(parse_count(flag, text, 0, std::numeric_limits<int>::max()));
  });
  parser.option("--seed", "N", "Seeds the workloads and the CPU executor's scheduler (1)",
                [&](Text flag, Text text) {
                  jobs.seed = parse_count(flag, text, 0, std::numeric_limits<std::uint64_t>::max());
                });
  parser.option("--timeout", "SECONDS", "Give up on one case or check after this long (60)",
                [&](Text flag, Text text) {
                  supervision.timeout_seconds = parse_real(flag, text, "s", most_seconds);
                  if (supervision.timeout_seconds == 0) throw UsageError(flag, "must be above 0");
                });
}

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

void add_sampling_options(Parser& parser, bench::Sampling& sampling) {
  parser.option("--samples", "N", "Take exactly this many warm samples", [&](Text flag, Text text) {
    sampling.samples = parse_count(flag, text, 1, most_samples);
  });
  parser.option(
      "--max-noise", "PERCENT", "Otherwise, sample until the noise is this low (1)",
      [&](Text flag, Text text) { sampling.max_noise = parse_real(flag, text, "%", 100) / 100; });
  parser.option("--max-time", "SECONDS", "or for this long, checks included (0.5)",
                [&](Text flag, Text text) {
                  sampling.max_seconds = parse_real(flag, text, "s", most_seconds);
                });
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
  add_job_options(parser, run.jobs);
  add_sampling_options(parser, run.sampling);
  add_output_options(parser, run.outputs);
  parser.flag("--dry-run", "List the cases, and run none", run.dry_run);
  parser.flag("--profile", "Run one case in this process for Nsight: one cold and one warm round",
              run.jobs.supervision.profile);
  parser.flag("--quiet", "Show no progress and no notices", run.jobs.quiet);
  add_axes(parser, registry, run.axes);
  return parse(parser, arguments, run);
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
  add_job_options(parser, verify.jobs);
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
    constexpr std::array<std::string_view, 5> commands{"run", "list", "verify", "merge", "compare"};
    command = commands.at(find_name("command", arguments.front(), commands));
    arguments = arguments.subspan(1);
  }
  if (command == "list") return parse_list(arguments);
  if (command == "verify") return parse_verify(arguments);
  if (command == "merge") return parse_declared<MergeCommand>(arguments);
  if (command == "compare") return parse_declared<CompareCommand>(arguments);
  return parse_run(registry, argv, arguments);
}

}  // namespace gpumalloc::driver
