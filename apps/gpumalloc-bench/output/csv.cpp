#include "apps/gpumalloc-bench/output/csv.hpp"

#include <charconv>
#include <functional>
#include "apps/gpumalloc-bench/output/case_columns.hpp"
#include "apps/gpumalloc-bench/output/comparison.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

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

/// A range of sizes that could pass for a date gets its unit.
std::string undated(const std::string& value) {
  unsigned month = 0;
  const char* end = std::from_chars(value.data(), value.data() + value.size(), month).ptr;
  return month >= 1 && month <= 12 && *end == '-' ? value + 'B' : value;
}

/// Rows need not have the same columns. Those are ordered by section, and then as they first
/// appear.
class Csv {
 public:
  void text(const std::string& column, std::string_view value) { add(column, csv_cell(value)); }

  template <class Number>
  void number(const std::string& column, const std::optional<Number>& value) {
    add(column, value ? fmt::format("{}", *value) : "");
  }
  void number(const std::string& column, double value) { number(column, std::optional(value)); }

  void next_section() { ++section_; }

  /// Ends with a section for the params.
  void start_row(const Result& result, const auto& params) {
    rows_.emplace_back();
    section_ = 0;
    text("allocator", result.allocator);
    text("origin", result.origin);
    text("workload", result.workload);
    text("mode", result.mode);
    next_section();
    for (const auto& param : params)
      text(param.first, undated(result.param(param.first).value_or("")));
    next_section();
  }

  /// The first row only lays down columns, so that an empty file has them too.
  [[nodiscard]] std::string str() const {
    std::vector<std::pair<std::pair<int, std::size_t>, std::string>> order;
    order.reserve(columns_.size());
    for (const auto& [column, number] : columns_)
      order.push_back({{column.first, number}, column.second});
    std::ranges::sort(order);
    std::string csv;
    const auto add_line = [&](const auto& cell_of) {
      for (const auto& [key, name] : order) csv.append(cell_of(key.second, name)).push_back(',');
      csv.back() = '\n';
    };
    add_line([](std::size_t, const std::string& name) { return csv_cell(name); });
    for (const auto& row : std::span(rows_).subspan(1)) {
      add_line([&](std::size_t number, const std::string&) {
        return number < row.size() ? row[number] : "";
      });
    }
    return csv;
  }

 private:
  void add(const std::string& column, std::string cell) {
    const std::size_t number =
        columns_.try_emplace({section_, column}, columns_.size()).first->second;
    rows_.back().resize(std::max(rows_.back().size(), number + 1));
    rows_.back()[number] = std::move(cell);
  }

  std::map<std::pair<int, std::string>, std::size_t> columns_;
  std::vector<std::vector<std::string>> rows_;
  int section_ = 0;
};

void add_phase(Csv& csv, const Phase& phase) {
  const std::string prefix = phase.name + '_';
  Phase::fields(phase, [&]<class Field>(const char* key, const Field& field, auto...) {
    if constexpr (std::same_as<Field, decltype(phase.ci95_us)>) {
      csv.number(prefix + "ci95_low_us", field ? std::optional(field->low) : std::nullopt);
      csv.number(prefix + "ci95_high_us", field ? std::optional(field->high) : std::nullopt);
    } else if constexpr (std::same_as<Field, decltype(phase.samples_us)>) {
      const bool is_samples = &field == &phase.samples_us;
      csv.number(prefix + (is_samples ? "samples" : "processes"),
                 std::optional(std::max<std::size_t>(field.size(), is_samples ? 0 : 1)));
    } else {
      csv.number(prefix + key, field);
    }
  });
}

void add_result_row(Csv& csv, const Result& result, const Run& run) {
  csv.start_row(result, result.params);
  for (const Input& input : result.inputs) csv.text(input.name + "_path", input.path);
  csv.next_section();
  csv.text("status", result.status);
  csv.text("message", result.message);
  csv.number("requests", result.requests);
  csv.number("failed", result.failed);
  csv.number("fallback", result.fallback);
  csv.number("floor_ratio", result.floor_ratio());
  for (const Phase& phase : result.phases) add_phase(csv, phase);
  csv.next_section();
  for (const auto& [name, value] : result.metrics) csv.number(name, value);
  csv.next_section();
  if (result.adapter) csv.text("revision", result.revision());
  csv.next_section();
  csv.text("executor", executor_name(run.executor));
  csv.text("device", run.device.name);
  csv.text("note", run.executor == simt::Executor::cpu ? cpu_warning : "");
  csv.number("device_sms", std::optional(run.device.sms));
  csv.number("total_us", result.total_us());
  csv.text("date", run.date);
  csv.text("commit", run.commit);
}

void add_figure_row(Csv& csv, const Pairing& pairing, const Match& match, const Figure* figure) {
  csv.start_row(match.latest(), match.latest().sorted_params());
  csv.text("standing", key_of(name_of(match.standing())));
  csv.text("old_status", match.before != nullptr ? match.before->status : "");
  csv.text("new_status", match.after != nullptr ? match.after->status : "");
  if (figure != nullptr) {
    csv.text("figure", key_of(*figure));
    csv.number("old", value_of(figure->before));
    csv.number("new", value_of(figure->after));
    csv.number("change_percent", figure->change_percent());
    csv.text("verdict", name_of(figure->verdict));
    csv.text("has_intervals", figure->is_confident() ? "true" : "false");
  }
  csv.text("old_device", pairing.old_device.text());
  csv.text("new_device", pairing.new_device.text());
  csv.text("note", pairing.involves_cpu() ? cpu_warning : "");
}

}  // namespace

std::string results_csv(const ResultFile& file) {
  Csv csv;
  add_result_row(csv, {}, {});
  for (const Result& result : file.results) add_result_row(csv, result, file.run_of(result));
  return csv.str();
}

std::string comparison_csv(const Comparison& comparison) {
  Csv csv;
  const Result no_result;
  const Figure no_figure;
  add_figure_row(csv, {}, {&no_result}, &no_figure);
  for (const Pairing& pairing : comparison.pairings) {
    for (const Match& match : pairing.matches) {
      if (match.figures.empty()) add_figure_row(csv, pairing, match, nullptr);
      for (const Figure& figure : match.figures) add_figure_row(csv, pairing, match, &figure);
    }
  }
  return csv.str();
}

std::string table_csv(const Table& table) {
  std::vector<std::vector<std::string>> rows(1);
  for (const Table::Column& column : table.columns) rows.front().push_back(column.heading);
  rows.insert(rows.end(), table.rows.begin(), table.rows.end());
  std::string text;
  for (std::vector<std::string>& row : rows) {
    for (std::string& cell : row) cell = cell == not_measured ? "" : csv_cell(undated(cell));
    text += join(row, ",") + '\n';
  }
  return text;
}

std::string sizes_csv(const ResultFile& file) {
  std::string text = "size,count\n";
  for (const Result& result : file.results) {
    if (result.series.count("request_sizes") == 0) continue;
    const Json& sizes = result.series.at("request_sizes");
    for (std::size_t bin = 0; bin < sizes.size(); ++bin)
      text += sizes[bin].dump() + ',' + result.series.at("request_counts").at(bin).dump() + '\n';
  }
  return text;
}

}  // namespace gpumalloc::driver
