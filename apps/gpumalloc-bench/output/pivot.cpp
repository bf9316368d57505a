#include "apps/gpumalloc-bench/output/pivot.hpp"

#include "apps/gpumalloc-bench/output/case_columns.hpp"
#include "apps/gpumalloc-bench/results/standings.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

bench::Metric describe_figure(const ResultFile& file, const std::string& name) {
  if (name == figure::floor_ratio) return {name, bench::Unit::us, "time over the floor's"};
  if (const Metric* metric = find_named(file.metrics, name))
    return {name, metric->unit, fmt::format("{} ({})", metric->label, name)};
  return {name, bench::Unit::us, name + " µs"};
}

bool drifts(const Result& result, const bench::Metric& figure) {
  return figure.is_time() && result.is_ok() &&
         std::ranges::any_of(result.phases,
                             [](const Phase& phase) { return phase.drift.has_value(); });
}

std::string cell_of(const Result& result, const bench::Metric& figure, bool exact) {
  const std::optional<double> value = result.figure(figure.name);
  // A time with nulls in it, or under a profiler, cannot stand beside the others.
  if (!result.is_ok() || result.profiled) return result.profiled ? "profiled" : result.status;
  if (exact) return value ? fmt::format("{}", *value) : "";
  return metric_text(figure, value) + (result.fallback > 0U ? "†" : "") +
         (drifts(result, figure) ? "‡" : "");
}

Table pivot_table(const Section& section, const bench::Metric& figure,
                  const InputVersions& versions, bool exact) {
  // Its columns are the params that vary, the allocator, perhaps its revision, and the mode.
  Table cases{fmt::format("{}, {}", section.title, figure.label)};
  std::vector<std::string> names = section.params();
  for (const char* name : strategy_params) {
    if (strategy_of(*section.results.front())) std::erase(names, name);
  }
  CaseColumns columns(cases, section.results, names, versions);
  const auto params = std::ranges::find(cases.columns, "allocator", &Table::Column::heading) -
                      cases.columns.begin();
  Table table{cases.title, {cases.columns.begin(), cases.columns.begin() + params}};
  table.columns.push_back(cases.columns.back());

  std::map<std::vector<std::string>, std::size_t> row_of;
  std::map<std::string, std::size_t> column_of;
  for (const Result* result : section.results) {
    if (result->is_floor() && figure.name == figure::floor_ratio) continue;
    const std::vector<std::string> cells = columns.add_row(*result, false);
    std::vector<std::string> key(cells.begin(), cells.begin() + params);
    key.push_back(cells.back());
    const std::string heading = result->allocator == "none"
                                    ? strategy_of(*result).value_or(figure.name)
                                    : join({cells.begin() + params, cells.end() - 1}, " ");
    const auto [row, is_new_row] = row_of.try_emplace(key, table.rows.size());
    if (is_new_row) table.rows.push_back(key);
    const auto [column, is_new_column] = column_of.try_emplace(heading, table.columns.size());
    if (is_new_column) table.columns.push_back({heading, Table::Align::right});
    std::vector<std::string>& own = table.rows[row->second];
    own.resize(std::max(own.size(), column->second + 1), not_measured);
    own[column->second] = cell_of(*result, figure, exact);
    if (result->fallback > 0U) cases.add_note(fmt::format("† {}", fallback_note));
    if (drifts(*result, figure)) cases.add_note("‡ The time drifts as the rounds go on.");
  }
  for (std::vector<std::string>& row : table.rows) row.resize(table.columns.size(), not_measured);
  table.notes = cases.notes;
  return table;
}

}  // namespace

std::vector<std::string> figure_names(const ResultFile& file) {
  std::set<std::string> names{figure::total, figure::floor_ratio, figure::cold};
  for (const Result& result : file.results) {
    for (const Phase& phase : result.phases) names.insert(phase.name);
    for (const auto& [name, value] : result.metrics) names.insert(name);
  }
  return {names.begin(), names.end()};
}

std::vector<Table> pivot_tables(const ResultFile& file, const std::string& figure, bool exact) {
  const bench::Metric metric = describe_figure(file, figure);
  const InputVersions versions = versions_in({&file, 1});
  std::vector<Table> tables;
  for (const Section& section :
       sections_of(file, [](const Result& result) { return result.workload; })) {
    if (section.shows(metric)) tables.push_back(pivot_table(section, metric, versions, exact));
  }
  return tables;
}

}  // namespace gpumalloc::driver
