#include <future>
#include "apps/gpumalloc-bench/cli/commands.hpp"
#include "apps/gpumalloc-bench/output/comparison.hpp"
#include "apps/gpumalloc-bench/output/csv.hpp"
#include "apps/gpumalloc-bench/plan/axes.hpp"
#include "apps/gpumalloc-bench/results/merge.hpp"
#include "apps/gpumalloc-bench/support/errors.hpp"
#include "apps/gpumalloc-bench/support/names.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

// `merge` and `compare`, which work on stored results.
namespace gpumalloc::driver {

int merge_command(const Invocation& call) {
  constexpr std::array<std::string_view, 3> rules{"last", "first", "all"};
  const auto keep =
      static_cast<Keep>(find_name("--keep", call.options.get_or("keep", "last").text, rules));
  const std::vector<OutputRequest> requests = read_outputs(call.options);
  if (call.paths.empty()) throw UsageError("merge", "needs the results files to join");
  if (requests.empty()) throw UsageError("merge", "needs --json, --csv or --md");
  const Outputs outputs(requests, call.paths);

  const Merged merged = merge(call.paths, {bench::all_metrics(call.registry.workloads)}, keep);
  const bool written = outputs.write([&](Format format) {
    return format == Format::text ? "" : render_results(merged.file, format);
  });
  if (!written) return exit_code::driver_failed;
  if (call.options.contains("quiet")) return exit_code::success;
  std::ranges::for_each(merged.notices, notify);
  notify(fmt::format("merged {}: {} of {}", counted(call.paths.size(), "file"),
                     counted(merged.file.results.size(), "result"),
                     counted(merged.file.runs.size(), "run")));
  return exit_code::success;
}

int compare_command(const Invocation& call) {
  const double threshold_percent = parse_real(call.options.get_or("threshold", "5"), "%", 1e6);
  if (call.paths.size() != 2)
    throw UsageError(
        "compare",
        fmt::format("needs two results files, OLD and NEW, and was given {}", call.paths.size()));
  // Each of the two may be a list of files.
  const std::array sides{split_paths(call.paths[0]), split_paths(call.paths[1])};
  std::vector<std::string> inputs = sides[0];
  inputs.insert(inputs.end(), sides[1].begin(), sides[1].end());
  const Outputs outputs(read_outputs(call.options), inputs);

  const std::vector known = bench::all_metrics(call.registry.workloads);
  const auto read = [options = ReadOptions{known, /*summaries=*/true}](const auto& paths) {
    return paths.size() == 1 ? read_results(paths[0], options)
                             : merge(paths, options, Keep::all).file;
  };
  auto newer = std::async(std::launch::async, read, sides[1]);
  const std::array files{read(sides[0]), newer.get()};
  const Comparison comparison =
      compare(files[0], files[1], threshold_percent, call.options.contains("strict"));
  std::vector<std::string> remarks;
  remarks.reserve(comparison.warnings.size() + comparison.failures.size());
  for (const std::string& warning : comparison.warnings) remarks.push_back("warning: " + warning);
  for (const std::string& failure : comparison.failures) remarks.push_back("failure: " + failure);
  const bool written = outputs.write([&](Format format) {
    if (format == Format::json) return comparison_json(comparison);
    if (format == Format::csv) return comparison_csv(comparison);
    std::vector<Table> tables =
        comparison_tables(comparison, versions_in(files), call.options.contains("all"));
    if (format == Format::text) return draw_text(tables);
    // A page is read without standard error beside it.
    if (!tables.empty()) std::ranges::copy(remarks, std::back_inserter(tables.back().notes));
    return draw_markdown(tables);
  });
  std::ranges::for_each(remarks, notify);
  if (!written) return exit_code::driver_failed;
  return comparison.failures.empty() ? exit_code::success : exit_code::case_failed;
}

}  // namespace gpumalloc::driver
