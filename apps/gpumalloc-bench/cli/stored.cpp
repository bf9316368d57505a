#include "apps/gpumalloc-bench/cli/commands.hpp"
#include "apps/gpumalloc-bench/output/comparison.hpp"
#include "apps/gpumalloc-bench/output/csv.hpp"
#include "apps/gpumalloc-bench/plan/axes.hpp"
#include "apps/gpumalloc-bench/results/merge.hpp"
#include "apps/gpumalloc-bench/results/reader.hpp"
#include "apps/gpumalloc-bench/support/errors.hpp"
#include "apps/gpumalloc-bench/support/names.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

// `merge` and `compare`, which work on stored results.
namespace gpumalloc::driver {

int merge_command(const Invocation& call) {
  constexpr std::array<std::string_view, 3> rules{"last", "first", "all"};
  const Entry* rule = call.options.get("keep");
  const Keep keep =
      rule != nullptr ? static_cast<Keep>(find_name(rule->place, rule->text, rules)) : Keep::last;
  const std::vector<OutputRequest> requests = read_outputs(call.options);
  if (call.paths.empty()) throw UsageError("merge", "needs the results files to join");
  if (requests.empty()) throw UsageError("merge", "needs --json, --csv or --md");
  const Outputs outputs(requests, call.paths);

  const Merged merged = merge(
      read_results(call.paths, {bench::all_metrics(call.registry.workloads)}), call.paths, keep);
  if (!outputs.write([&](Format format) { return render_results(merged.file, format); }))
    return exit_code::driver_failed;
  if (call.options.contains("quiet")) return exit_code::success;
  std::ranges::for_each(merged.notices, notify);
  notify(fmt::format("merged {}: {} of {}", counted(call.paths.size(), "file"),
                     counted(merged.file.results.size(), "result"),
                     counted(merged.file.runs.size(), "run")));
  return exit_code::success;
}

int compare_command(const Invocation& call) {
  const Entry* threshold = call.options.get("threshold");
  const double threshold_percent = threshold != nullptr ? parse_real(*threshold, "%", 1e6) : 5;
  if (call.paths.size() != 2)
    throw UsageError(
        "compare",
        fmt::format("needs two results files, OLD and NEW, and was given {}", call.paths.size()));
  // Each of the two may be a list of files.
  std::vector<std::string> paths = split_paths(call.paths[0]);
  const auto old_count = static_cast<std::ptrdiff_t>(paths.size());
  std::ranges::move(split_paths(call.paths[1]), std::back_inserter(paths));
  const Outputs outputs(read_outputs(call.options), paths);

  std::vector read = read_results(
      paths, {.known_metrics = bench::all_metrics(call.registry.workloads), .summaries = true});
  const auto joined = [&](std::ptrdiff_t first, std::ptrdiff_t last) {
    if (last - first == 1) return std::move(*(read.begin() + first));
    return merge(
               {std::move_iterator(read.begin() + first), std::move_iterator(read.begin() + last)},
               {paths.begin() + first, paths.end()}, Keep::all)
        .file;
  };
  const std::array files{joined(0, old_count), joined(old_count, std::ssize(paths))};
  const Comparison comparison =
      compare(files[0], files[1], threshold_percent, call.options.contains("strict"));
  std::vector<std::string> remarks;
  remarks.reserve(comparison.warnings.size() + comparison.failures.size());
  for (const std::string& warning : comparison.warnings) remarks.push_back("warning: " + warning);
  for (const std::string& failure : comparison.failures) remarks.push_back("failure: " + failure);
  const InputVersions versions = versions_in(files);
  const auto tables = [&] {
    return comparison_tables(comparison, versions, call.options.contains("all"));
  };
  const bool written = outputs.write([&](Format format) {
    if (format == Format::json) return comparison_json(comparison);
    if (format == Format::csv) return comparison_csv(comparison);
    std::vector<Table> page = tables();
    // A page is read without standard error beside it.
    if (!page.empty())
      page.back().notes.insert(page.back().notes.end(), remarks.begin(), remarks.end());
    return draw_markdown(page);
  });
  if (!outputs.takes_standard_output()) print(draw_text(tables()));
  std::ranges::for_each(remarks, notify);
  if (!written) return exit_code::driver_failed;
  return comparison.failures.empty() ? exit_code::success : exit_code::case_failed;
}

}  // namespace gpumalloc::driver
