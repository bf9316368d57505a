#include "apps/gpumalloc-bench/output/result_tables.hpp"
#include "apps/gpumalloc-bench/results/standings.hpp"
#include "apps/gpumalloc-bench/support/names.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

bench::Metric describe_figure(const ResultFile& file, const std::string& name) {
  if (name == figure::floor_ratio) return {name, bench::Unit::us, "time over the floor's"};
  if (const Metric* metric = find_named(file.metrics, name))
    return {name, metric->unit, fmt::format("{} ({})", metric->label, name)};
  return {name, bench::Unit::us, name + " µs"};
}

/// The table gets the meanings of its marks.
std::string cell_of(const Result& result, const bench::Metric& figure, bool exact, Table& table) {
  // A time with nulls in it, or under a profiler, cannot stand beside the others.
  if (!result.is_ok() || result.profiled) return result.profiled ? "profiled" : result.status;
  const std::optional<double> value = result.figure(figure.name);
  if (exact) return value ? fmt::format("{}", *value) : "";
  std::string cell = metric_text(figure, value);
  if (result.fallback > 0U) table.mark(cell, "†", fallback_note);
  const auto drifts = [](const Phase& phase) { return phase.drift.has_value(); };
  if (figure.is_time() && std::ranges::any_of(result.phases, drifts))
    table.mark(cell, "‡", "The time drifts as the rounds go on.");
  return cell;
}

Table pivot_table(const Section& section, const bench::Metric& figure,
                  const InputVersions& versions, bool exact) {
  Table table{fmt::format("{}, {}", section.title, figure.label)};
  std::vector<std::string> params = section.params();
  for (const char* name : strategy_params) {
    if (strategy_of(*section.results.front())) std::erase(params, name);
  }
  CaseColumns cases(table, section.results, params, versions);
  table.columns.push_back({"mode"});

  std::map<Row, std::size_t> row_of;
  std::map<std::string, std::size_t> column_of;
  for (const Result* result : section.results) {
    if (result->is_floor() && figure.name == figure::floor_ratio) continue;
    Row key = cases.params_of(*result);
    key.push_back(result->mode);
    const std::string heading = result->allocator == "none"
                                    ? strategy_of(*result).value_or(figure.name)
                                    : join(cases.allocator_of(*result, false), " ");
    const auto [row, is_new_row] = row_of.try_emplace(key, table.rows.size());
    if (is_new_row) table.rows.push_back(key);
    const auto [column, is_new_column] = column_of.try_emplace(heading, table.columns.size());
    if (is_new_column) table.columns.push_back({heading, Table::Align::right});
    table.rows[row->second].resize(table.columns.size(), not_measured);
    table.rows[row->second][column->second] = cell_of(*result, figure, exact, table);
  }
  for (Row& row : table.rows) row.resize(table.columns.size(), not_measured);
  return table;
}

}  // namespace

std::string find_figure(const ResultFile& file, const std::string& typed) {
  std::set<std::string_view> names{figure::total, figure::floor_ratio, figure::cold};
  for (const Result& result : file.results) {
    for (const Phase& phase : result.phases) names.insert(phase.name);
    for (const auto& [name, value] : result.metrics) names.insert(name);
  }
  const std::vector known(names.begin(), names.end());
  return std::string(known[find_name("--pivot", typed, known)]);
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
