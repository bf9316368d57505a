#include "apps/gpumalloc-bench/report/csv.hpp"

#include <algorithm>
#include <charconv>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "apps/gpumalloc-bench/axes/values.hpp"
#include "apps/gpumalloc-bench/supervision/settings.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

/// Columns are ordered by this, and then by first appearance.
enum class Section : std::uint8_t { identity, params, inputs, verdict, phases, metrics, device };
using Column = std::pair<Section, std::string>;

struct Row {
  std::vector<std::pair<Column, std::string>> cells;
  Section section = Section::identity;

  void text(std::string name, std::string_view value) {
    cells.push_back({{section, std::move(name)}, csv_cell(value)});
  }

  template <class Number>
  void number(std::string name, std::optional<Number> value) {
    cells.push_back({{section, std::move(name)}, value ? formatted("{}", *value) : ""});
  }
};

template <class Whole, class Part>
std::optional<Part> part_of(const std::optional<Whole>& whole, Part Whole::* part) {
  return whole ? std::optional((*whole).*part) : std::nullopt;
}

void add_phase(Row& row, const PhaseRecord& phase) {
  const std::string prefix = phase.name + '_';
  row.number(prefix + "cold_us", phase.cold_us);
  row.number(prefix + "median_us", std::optional(phase.warm.median));
  row.number(prefix + "ci95_low_us", part_of(phase.warm.ci95, &bench::Interval::low));
  row.number(prefix + "ci95_high_us", part_of(phase.warm.ci95, &bench::Interval::high));
  row.number(prefix + "noise", phase.warm.noise);
  row.number(prefix + "floor_ratio", phase.floor_ratio());
  row.number(prefix + "requests_per_s", phase.requests_per_s);
  row.number(prefix + "threads_per_s", phase.threads_per_s);
  row.number(prefix + "registers", phase.registers);
  row.number(prefix + "samples", std::optional(phase.samples_us.size()));
}

Row row_of(const Record& record, const simt::DeviceInfo& device) {
  Row row;
  row.text("allocator", record.allocator);
  row.text("origin", record.origin);
  row.text("workload", record.workload);
  row.text("mode", record.mode);
  row.section = Section::params;
  for (const auto& [name, value] : record.params) row.text(name, csv_param(value_text(value)));
  row.section = Section::inputs;
  for (const auto& [name, value] : record.params) {
    if (const std::string path = path_of(value); !path.empty()) row.text(name + "_path", path);
  }
  row.section = Section::verdict;
  row.text("status", status_name(record.status));
  row.text("message", record.message);
  row.number("requests", part_of(record.counts, &Counts::requests));
  row.number("failed", part_of(record.counts, &Counts::failed));
  row.number("fallback", part_of(record.counts, &Counts::fallback));
  row.number("floor_ratio", record.floor_ratio());
  row.section = Section::phases;
  for (const PhaseRecord& phase : record.phases) add_phase(row, phase);
  row.section = Section::metrics;
  for (const auto& [name, value] : record.metrics) row.number(name, std::optional(value));
  row.section = Section::device;
  if (record.adapter) row.text("revision", record.adapter->revision);
  row.text("executor", executor_name(device.executor));
  row.text("device", device.name);
  row.text("note", device.executor == simt::Executor::cpu ? cpu_warning : "");
  row.number("device_sms", std::optional(device.sms));
  return row;
}

std::vector<Column> columns_of(const Results& results) {
  std::vector<Column> columns;
  const auto add = [&](const Row& row) {
    for (const auto& [column, cell] : row.cells) {
      if (std::ranges::find(columns, column) != columns.end()) continue;
      columns.insert(std::ranges::upper_bound(columns, column.first, {}, &Column::first), column);
    }
  };
  add(row_of({}, {}));
  for (const Record& record : results.records) add(row_of(record, {}));
  return columns;
}

}  // namespace

std::string csv_cell(std::string_view text) {
  std::string cell = one_line(text);
  // A spreadsheet would evaluate it, quoted or not.
  const std::size_t first = cell.find_first_not_of(' ');
  if (first != std::string::npos && cell.find_first_of("=+-@") == first) cell.insert(0, "'");
  // Spreadsheets in many locales split at a semicolon.
  if (cell.find_first_of(",;\"") == std::string::npos) return cell;
  std::string quoted = "\"";
  for (const char c : cell) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::string csv_param(std::string text) {
  constexpr unsigned months = 12;
  unsigned first = 0;
  const std::from_chars_result read =
      std::from_chars(text.data(), text.data() + text.size(), first);
  if (first >= 1 && first <= months && *read.ptr == '-') text += 'B';
  return text;
}

std::string results_csv(const Results& results) {
  const std::vector<Column> columns = columns_of(results);
  std::vector<std::string> line(columns.size());
  std::ranges::transform(columns, line.begin(), csv_cell, &Column::second);
  std::string csv = join(line, ",") + '\n';

  for (const Record& record : results.records) {
    const Row row = row_of(record, results.runs.at(record.run).device);
    std::map<Column, std::string> cells(row.cells.begin(), row.cells.end());
    std::ranges::transform(columns, line.begin(),
                           [&](const Column& column) { return cells[column]; });
    csv += join(line, ",") + '\n';
  }
  return csv;
}

}  // namespace gpumalloc::driver
