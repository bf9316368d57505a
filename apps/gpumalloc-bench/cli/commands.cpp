#include "apps/gpumalloc-bench/cli/commands.hpp"

#include <CLI/CLI.hpp>
#include <array>
#include "apps/gpumalloc-bench/cli/options.hpp"
#include "apps/gpumalloc-bench/plan/axes.hpp"
#include "apps/gpumalloc-bench/support/build.hpp"
#include "apps/gpumalloc-bench/support/errors.hpp"
#include "apps/gpumalloc-bench/support/names.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

struct Command {
  std::string_view name;
  int (*run)(const Invocation&);
  std::string_view paths;  ///< In the usage. Empty if it takes none.
  const char* description;
  const char* introduction = "";
};

constexpr std::string_view runs_command = " -- COMMAND...";

constexpr std::array commands{
    Command{"run", run_command, "", "Benchmarks allocators called inside GPU kernels.", R"(
Commands, each with its own --help:
  run      Measure the allocators (the default)
  program  Measure your own program under each allocator, and say which to take
  exec     Run your own program on another allocator
  sweep    Measure the grids of a file; it can be resumed and sharded
  show     Print stored results, or make a table of them
  compare  Show what changed between two results files
  merge    Join results files
  verify   Check that allocators are correct
  list     Show the allocators, modes, workloads and devices

Examples:
  gpumalloc-bench                      # a short comparison of the default allocators
  gpumalloc-bench -a scatter,turnstile -s 16:4096:x4 -t 100k,1M --json new.json
  gpumalloc-bench show new.json --pivot total
  gpumalloc-bench program -- ./my_program its arguments

An axis takes a list, and every combination of the axes' values is a case.
Defaults are in parentheses.
)"},
    Command{"sweep", sweep_command, " FILE",
            "Measures the grids of a file. Each case is in the --json file as it finishes.", R"(
FILE is JSON, with comments, whose keys are these options without their dashes:
  {"defaults": {"threads": "100k"}, "grids": [{"size": [16, 64]}, {"workload": "churn"}]}
An option given here overrides the file's in every grid.
)"},
    Command{"program", program_command, runs_command,
            "Measures a CUDA program under each allocator, and says which to take.", R"(
The program needs no change, but it must have been compiled with PTX, as nvcc does by default:
  gpumalloc-bench program -- ./my_program its arguments
It runs about thirty times, with its output hidden.
)"},
    Command{"exec", exec_command, runs_command, "Runs a CUDA program on another allocator.", R"(
  gpumalloc-bench exec -a turnstile -- ./my_program its arguments
Input, output, signals and the exit code are the program's own.
)"},
    Command{"show", show_command, " FILE...", "Prints stored results, or makes a table of them.",
            R"(
  gpumalloc-bench show results.json --only workload=churn --only size=64,256
  gpumalloc-bench show results.json --only mode=per-thread --pivot total --latex table.tex
A FILE of - is standard input.
)"},
    Command{"list", list_command, "", "Shows the allocators, modes, workloads and devices."},
    Command{"verify", verify_command, "", "Runs the conformance suite."},
    Command{"merge", merge_command, " FILE...", "Joins results files. Each result keeps its run.",
            "\nA case on another kind of device is another case.\n"},
    Command{"compare", compare_command, " OLD NEW", "Shows what changed between two results files.",
            R"(
OLD and NEW may each be a list of files, with commas; every repeat of a case counts.
A change counts when it is beyond both the threshold and the two confidence intervals.
Exit 1: something got slower or worse or has begun to fail, NEW stopped early, or
nothing was compared.
)"},
};

void add_option(CLI::App& app, const OptionSpec& option, Entries& given) {
  const auto keep = [&option, &given](const CLI::results_t& texts) {
    const std::string flag = "--" + option.name;
    if (texts.size() > 1 && (option.shape == Shape::one || option.shape == Shape::output_path))
      throw UsageError(flag, "is given more than once");
    given[option.name] = {join_values(texts), flag};
    return true;
  };
  if (option.shape == Shape::flag) {
    app.add_flag_callback(option.flags(), [keep] { keep({}); }, option.help);
    return;
  }
  CLI::Option* added = app.add_option(option.flags(), CLI::callback_t(keep), option.help);
  added->type_name(std::string(option.type))->take_all();
  if (!option.axes_heading.empty()) added->group(option.axes_heading);
}

[[noreturn]] void refuse_extra(const std::string& extra, std::span<const OptionSpec> options) {
  if (!extra.starts_with('-')) {
    throw UsageError(fmt::format(
        "unexpected argument '{}'; a list takes commas, and a command comes first", extra));
  }
  if (!extra.starts_with("--")) throw UsageError(extra, "unknown option; see --help");
  std::vector<std::string_view> names{"help", "version"};
  for (const OptionSpec& option : options) names.emplace_back(option.name);
  const std::string typed = extra.substr(0, extra.find('='));
  throw UsageError(typed, fmt::format("unknown option; did you mean --{}?",
                                      nearest_name(typed.substr(2), names)));
}

/// Paths are left over by CLI11, which would take a positional in brackets for a list.
void add_paths(Invocation& call, const Command& command, const std::vector<std::string>& extras,
               std::span<const OptionSpec> options) {
  bool options_ended = false;
  for (const std::string& extra : extras) {
    const bool is_path = options_ended || extra == "-" || !extra.starts_with('-');
    if (command.paths == runs_command && is_path)
      throw UsageError(command.name, fmt::format("put -- before the command, '{}'", extra));
    if (command.paths.empty() || (!is_path && extra != "--")) refuse_extra(extra, options);
    if (is_path) call.paths.push_back(extra == "-" ? standard_input : extra);
    options_ended = options_ended || !is_path;
  }
  if (command.paths == runs_command && call.paths.empty())
    throw UsageError(command.name, "needs -- and a command");
}

}  // namespace

Invocation parse_command_line(const bench::Registry& registry, std::span<const std::string> argv) {
  std::span<const std::string> arguments = argv.subspan(argv.empty() ? 0 : 1);
  std::vector<std::string> help;
  if (!arguments.empty() && arguments.front() == "help") {
    help.assign(arguments.begin() + 1, arguments.end());
    help.emplace_back("--help");
    arguments = help;
  }
  const Command* command = commands.data();
  if (!arguments.empty() && !arguments.front().starts_with('-')) {
    std::array<std::string_view, commands.size()> names;
    std::ranges::transform(commands, names.begin(), &Command::name);
    command += find_name("command", arguments.front(), names);
    arguments = arguments.subspan(1);
  }

  Invocation call{registry, argv};
  if (command->paths == runs_command) {
    const auto dashes = std::ranges::find(arguments, "--");
    if (dashes != arguments.end()) call.paths.assign(dashes + 1, arguments.end());
    arguments = {arguments.begin(), dashes};
  }
  CLI::App app(
      "", fmt::format("gpumalloc-bench {}", command == commands.data() ? "[run]" : command->name));
  app.allow_extras();
  app.get_formatter()->column_width(32);
  app.set_version_flag("--version",
                       fmt::format("gpumalloc-bench {}{}\n", version(),
                                   commit().empty() ? "" : fmt::format(" ({})", commit())),
                       "Print the version and exit");
  const std::vector<OptionSpec> options = options_of(registry, command->name);
  for (const OptionSpec& option : options) add_option(app, option, call.options);
  try {
    app.parse(std::vector<std::string>(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::CallForHelp&) {
    std::string usage = app.help();
    constexpr std::string_view marker = "[OPTIONS]";
    usage.insert(usage.find(marker) + marker.size(), command->paths);
    // Not as CLI11's description, which its later releases reflow.
    return {
        .registry = registry,
        .answer = fmt::format("{}\n{}\n{}", command->description, command->introduction, usage)};
  } catch (const CLI::CallForVersion& request) {
    return {.registry = registry, .answer = request.what()};
  } catch (const CLI::ArgumentMismatch& error) {
    throw UsageError(split(error.what(), ':').front(), "needs a value");
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }

  add_paths(call, *command, app.remaining(), options);
  call.command = command->run;
  return call;
}

std::vector<OutputRequest> read_outputs(const Entries& options) {
  std::vector<OutputRequest> requests;
  for (const auto& [name, format] : {std::pair("json", Format::json),
                                     {"csv", Format::csv},
                                     {"md", Format::markdown},
                                     {"latex", Format::latex},
                                     {"write-sizes", Format::sizes}}) {
    if (const Entry* path = options.get(name))
      requests.push_back({format, path->place, path->text});
  }
  return requests;
}

}  // namespace gpumalloc::driver
