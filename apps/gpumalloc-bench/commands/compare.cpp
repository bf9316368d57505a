#include "apps/gpumalloc-bench/commands/commands.hpp"
#include "apps/gpumalloc-bench/comparison/comparison.hpp"
#include "apps/gpumalloc-bench/comparison/exports.hpp"
#include "apps/gpumalloc-bench/comparison/tables.hpp"
#include "apps/gpumalloc-bench/report/outputs.hpp"
#include "apps/gpumalloc-bench/stored/reader.hpp"
#include "apps/gpumalloc-bench/support/console.hpp"
#include "apps/gpumalloc-bench/support/errors.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

std::string render(const Comparison& comparison, Format format, bool show_all) {
  if (format == Format::json) return comparison_json(comparison);
  if (format == Format::csv) return comparison_csv(comparison);
  std::vector<Table> tables = comparison_tables(comparison, show_all);
  // A page is read without standard error beside it.
  if (!tables.empty()) {
    for (const std::string& warning : comparison.warnings) {
      tables.back().notes.push_back(formatted("Warning: {}.", warning));
    }
  }
  return draw_markdown(tables);
}

}  // namespace

int execute(const bench::Registry& /*registry*/, const CompareCommand& command) {
  if (command.inputs.size() != 2) {
    throw UsageError("compare", formatted("needs two results files, OLD and NEW, and was given {}",
                                          command.inputs.size()));
  }
  const Outputs outputs(command.outputs, command.inputs, Outputs::Claim::lock);
  const StoredResults before = read_results(command.inputs[0], Keep::summaries);
  const StoredResults after = read_results(command.inputs[1], Keep::summaries);
  const Comparison comparison = compare(before, after, command.threshold_percent);

  const bool written =
      outputs.write([&](Format format) { return render(comparison, format, command.show_all); });
  if (!outputs.takes_standard_output()) {
    print(draw_text(comparison_tables(comparison, command.show_all)));
  }
  for (const std::string& warning : comparison.warnings) notify("warning: " + warning);
  if (!written) return exit_code::driver_failed;
  return comparison.has_regression() ? exit_code::case_failed : exit_code::success;
}

}  // namespace gpumalloc::driver
