#include "apps/gpumalloc-bench/input/command_line.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <array>
#include <functional>
#include <limits>
#include <string_view>

#include "apps/gpumalloc-bench/input/axis_help.hpp"
#include "apps/gpumalloc-bench/input/names.hpp"
#include "apps/gpumalloc-bench/input/values.hpp"
#include "apps/gpumalloc-bench/support/build.hpp"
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
  verify   Run the conformance suite)";

/// One command's options. Values arrive as text, so that one set of parsers reads all numbers.
class Parser {
 public:
  using Reader = std::function<void(Text flag, Text text)>;

  Parser(const std::string& name, const std::string& description, const std::string& footer = "")
      : app_(description, name) {
    app_.footer(footer);
    app_.allow_extras();
    app_.get_formatter()->column_width(32);
    const std::string revision = commit().empty() ? "" : formatted(" ({})", commit());
    app_.set_version_flag("--version", formatted("gpumalloc-bench {}{}", version(), revision),
                          "Print the version and exit");
  }

  void flag(const std::string& names, const std::string& help, bool& target) {
    app_.add_flag_callback(names, [&target] { target = true; }, help);
  }

  void option(Text names, Text type, Text help, const Reader& read) {
    add(names, type, help, [read](Text flag, const CLI::results_t& texts) {
      if (texts.size() > 1) throw UsageError(flag, "is given more than once");
      read(flag, texts.at(0));
    });
  }

  /// An option that may be repeated, to the same effect as a comma.
  void list(Text names, Text help, const Reader& read, Text group = "Axes") {
    add(names, "LIST", help, [read](Text flag, const CLI::results_t& texts) {
      read(flag, join(texts, ","));
    })->group(group);
  }

  /// Fills in `command` through the options' readers, and returns it.
  template <class Specific>
  Command parse(std::span<const std::string> arguments, const Specific& command) {
    if (std::optional<std::string> text = read(arguments)) return PrintCommand{std::move(*text)};
    return command;
  }

 private:
  template <class ReadAll>
  CLI::Option* add(Text names, Text type, Text help, const ReadAll& read_all) {
    const CLI::callback_t callback =
        [read_all, flag = names.substr(names.find("--"))](const CLI::results_t& texts) {
          read_all(flag, texts);
          return true;
        };
    return app_.add_option(names, callback, help)->type_name(type)->take_all();
  }

  /// Returns the help or the version, if that was asked for.
  std::optional<std::string> read(std::span<const std::string> arguments) {
    try {
      app_.parse(std::vector<std::string>(arguments.rbegin(), arguments.rend()));
    } catch (const CLI::CallForHelp&) {
      return app_.help();
    } catch (const CLI::CallForVersion& request) {
      return formatted("{}\n", request.what());
    } catch (const CLI::ArgumentMismatch& error) {
      throw UsageError(split(error.what(), ':').front(), "needs a value");
    } catch (const CLI::ParseError& error) {
      throw UsageError(error.what());
    }
    if (const std::vector<std::string> extras = app_.remaining(); !extras.empty()) {
      refuse_extra(extras.front());
    }
    return std::nullopt;
  }

  [[noreturn]] void refuse_extra(const std::string& extra) const {
    if (!extra.starts_with('-')) {
      throw UsageError(formatted(
          "unexpected argument '{}'; a list takes commas, and a command comes first", extra));
    }
    if (!extra.starts_with("--")) throw UsageError(extra, "unknown option; see --help");
    std::vector<std::string_view> names;
    for (const CLI::Option* known : app_.get_options()) {
      names.emplace_back(known->get_lnames().front());
    }
    const std::string typed = extra.substr(0, extra.find('='));
    throw UsageError(typed, formatted("unknown option; did you mean --{}?",
                                      nearest_name(typed.substr(2), names)));
  }

  CLI::App app_;
};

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

void add_output_options(Parser& parser, std::vector<OutputRequest>& outputs) {
  const auto add = [&](const std::string& name, std::string_view kind, Format format) {
    parser.option(
        name, "PATH", formatted("Write the results as {}; - is standard output", kind),
        [&outputs, format](Text flag, Text text) { outputs.push_back({format, flag, text}); });
  };
  add("--json", "JSON", Format::json);
  add("--csv", "CSV", Format::csv);
  add("--md", "Markdown", Format::markdown);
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
  return parser.parse(arguments, run);
}

Command parse_list(std::span<const std::string> arguments) {
  ListCommand list;
  Parser parser("gpumalloc-bench list", "Shows the allocators, modes, workloads and devices.");
  parser.option("--json", "PATH", "Write the list as JSON; - is standard output",
                [&](Text /*flag*/, Text text) { list.json_path = text; });
  return parser.parse(arguments, list);
}

Command parse_verify(std::span<const std::string> arguments) {
  VerifyCommand verify;
  Parser parser("gpumalloc-bench verify", "Runs the conformance suite.");
  add_job_options(parser, verify.jobs);
  parser.flag("--quiet", "Show only the failures and the totals", verify.jobs.quiet);
  parser.list("-a,--allocator", "Backends (all)",
              [&](Text /*flag*/, Text text) { verify.allocators = text; });
  return parser.parse(arguments, verify);
}

}  // namespace

Command parse_command_line(const bench::Registry& registry, std::span<const std::string> argv) {
  std::span<const std::string> arguments = argv.subspan(argv.empty() ? 0 : 1);
  std::string_view command = "run";
  if (!arguments.empty() && !arguments.front().starts_with('-')) {
    constexpr std::array<std::string_view, 3> commands{"run", "list", "verify"};
    command = commands.at(find_name("command", arguments.front(), commands));
    arguments = arguments.subspan(1);
  }
  if (command == "list") return parse_list(arguments);
  if (command == "verify") return parse_verify(arguments);
  return parse_run(registry, argv, arguments);
}

}  // namespace gpumalloc::driver
