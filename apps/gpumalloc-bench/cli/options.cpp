#include "apps/gpumalloc-bench/cli/options.hpp"

#include <algorithm>
#include "apps/gpumalloc-bench/plan/axes.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

constexpr std::string_view measuring = "run sweep";

/// With a line for each way in which other workloads differ from the first.
OptionSpec describe_shared_axis(const bench::Registry& registry, const bench::Option& first) {
  std::vector<std::pair<std::string, std::vector<std::string>>> variants;
  for (const bench::Workload& workload : registry.workloads) {
    const bench::Option* own = axis_of(workload, first.name);
    if (own == nullptr) continue;
    const std::string text = own->help == first.help
                                 ? defaults_of(*own)
                                 : fmt::format("{} ({})", own->help, defaults_of(*own));
    auto variant = std::ranges::find(variants, text, &decltype(variants)::value_type::first);
    if (variant == variants.end()) variant = variants.insert(variant, {text, {}});
    variant->second.emplace_back(workload.name);
  }
  OptionSpec axis{std::string(first.name), measuring, Shape::list, Scope::grid, "LIST"};
  if (first.kind == bench::OptionKind::graph) axis.shape = Shape::graphs;
  axis.help = fmt::format("{} ({})", first.help, defaults_of(first));
  axis.short_name = first.short_name;
  axis.axes_heading = "Axes";
  for (const auto& [text, workloads] : std::span(variants).subspan(1))
    axis.help += fmt::format("\n  in {}: {}", join(workloads, ", "), text);
  if (variants.size() == 1 && variants[0].second.size() == 1)
    axis.axes_heading += " of " + variants[0].second[0];
  return axis;
}

}  // namespace

std::string OptionSpec::flags() const {
  return short_name != 0 ? fmt::format("-{},--{}", short_name, name) : "--" + name;
}

std::vector<OptionSpec> options_of(const bench::Registry& registry, std::string_view command) {
  using enum Shape;
  using enum Scope;
  constexpr std::string_view running = "run sweep verify";
  constexpr std::string_view writing = "run sweep program show merge compare";
  std::vector<std::string> usual;
  for (const bench::Backend& backend : registry.backends) {
    if (backend.in_default_set) usual.emplace_back(backend.info.name);
  }
  std::vector<OptionSpec> table{
      {"resume", "sweep", flag, command_line, "",
       "Run only the cases that the --json file lacks or has outdated"},
      {"shard", "sweep", one, command_line, "I/N", "Run only share I of N, counted from 0"},
      {"executor", running, one, sweep, "NAME", "auto (the default), gpu or cpu"},
      {"device", measuring, list, sweep, "LIST",
       "The GPUs to use, or all; each gets a share of the cases (0)", 'd'},
      {"device", "verify", one, sweep, "INDEX", "The GPU to use (0)", 'd'},
      {"seed", "verify", one, grid, "N", "Seeds the checks and the CPU executor's scheduler (1)"},
      {"timeout", running, one, grid, "SECONDS",
       "Give up on a round of a case, or on a check, after this long (60)"},
      {"samples", measuring, one, grid, "N", "Take exactly this many warm samples"},
      {"max-noise", measuring, one, grid, "PERCENT",
       "Otherwise, sample until the noise is this low (1)"},
      {"max-time", measuring, one, grid, "SECONDS", "or for this long, checks included (0.5)"},
      {"processes", measuring, one, grid, "N",
       "Share a case's samples among this many processes (5; 1 on the CPU)"},
      {"allocator", "program", list, command_line, "LIST",
       "Allocators, or all (turnstile, scatter, ouroboros and your own)", 'a'},
      {"allocator", "exec", one, command_line, "NAME", "The allocator (turnstile)", 'a'},
      {"heap", "program exec", one, command_line, "BYTES",
       "The heap's size (the program's own limit, with room added)"},
      {"check", "program", one, command_line, "COMMAND",
       "A shell command that gets each run's output, and fails if it is wrong"},
      {"input", "program", one, command_line, "PATH", "The program's standard input (none)"},
      {"processes", "program", one, command_line, "N",
       "Time each allocator this many times (5, or 3 if that takes 15 s)"},
      {"timeout", "program", one, command_line, "SECONDS",
       "Give up on a run after this long (600)"},
      {"write-sizes", "program", output_path, command_line, "PATH",
       "Write the sizes that it asks for there, for --size-histogram"},
      {"only", "show", list, command_line, "KEY=LIST",
       "Only results with that allocator, workload, mode, status or param"},
      {"pivot", "show", one, command_line, "FIGURE",
       "Cases against allocators: total, floor-ratio, cold, a phase or a metric"},
      {"keep", "merge", one, command_line, "WHICH",
       "Of a case that appears twice: last (the default), first or all"},
      {"threshold", "compare", one, command_line, "PERCENT",
       "A change must be larger than this (5)"},
      {"strict", "compare", flag, command_line, "", "Fail if NEW lacks any case of OLD"},
      {"all", "compare", flag, command_line, "", "Also list what is unchanged"},
      {"json", "run sweep program merge compare list verify", output_path, sweep, "PATH",
       "Write JSON there; - is standard output"},
      {"csv", writing, output_path, sweep, "PATH", "Write CSV there"},
      {"md", writing, output_path, sweep, "PATH", "Write Markdown there"},
      {"latex", "show", output_path, command_line, "PATH", "Write LaTeX there"},
      {"dry-run", measuring, flag, command_line, "", "List the cases that would run, and run none"},
      {"profile", "run", flag, command_line, "",
       "Run one case in this process for Nsight: a cold round, and one warm or --samples"},
      {"quiet", "run sweep program merge", flag, command_line, "",
       "Show no progress and no notices", 'q'},
      {"quiet", "verify", flag, command_line, "", "Show only the failures and the totals", 'q'},
      {"allocator", "verify", list, grid, "LIST", "Backends (all)", 'a', "Axes"},
      {"allocator", measuring, list, grid, "LIST",
       fmt::format("Backends, or all of them\n({})", join(usual, ", ")), 'a', "Axes"},
      {"exclude", "sweep", list, grid, "LIST", "Backends to leave out, beside the file's", 0,
       "Axes"},
      {"workload", measuring, list, grid, "LIST",
       fmt::format("Workloads, or all ({})", registry.workloads.at(0).name), 'w', "Axes"},
      {"mode", measuring, list, grid, "LIST",
       fmt::format("Modes, or all ({})", bench::modes.front().name), 'm', "Axes"},
      {"seed", measuring, list, grid, "LIST",
       "Seeds the workloads and the CPU executor's scheduler (1)", 0, "Axes"},
  };
  for (const bench::Option* axis : all_axes(registry)) {
    table.push_back(describe_shared_axis(registry, *axis));
    if (axis->name != "size") continue;
    table.push_back({histogram_axis, measuring, input_paths, grid, "LIST",
                     "A CSV file of size and count, to draw sizes from", 0, "Axes"});
  }
  std::erase_if(table, [&](const OptionSpec& option) {
    return std::ranges::count(split(option.commands, ' '), command) == 0;
  });
  return table;
}

std::string defaults_of(const bench::Option& option) {
  if (option.gpu_default == option.cpu_default) return std::string(option.gpu_default);
  return fmt::format("{}; {} on the CPU", option.gpu_default, option.cpu_default);
}

}  // namespace gpumalloc::driver
