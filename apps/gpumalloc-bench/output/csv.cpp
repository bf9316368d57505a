#include "apps/gpumalloc-bench/output/csv.hpp"

#include <charconv>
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
/// appear. The first row only lays down columns, so that an empty file has them too.
class Csv {
 public:
  /// Ends with a section for the params.
  void start_row(const Result& result, const auto& params) {
    rows_.emplace_back();
    add("allocator", result.allocator);
    add("origin", result.origin);
    add("workload", result.workload);
    add("mode", result.mode);
    end_section();
    for (const auto& param : params)
      add(param.first, undated(result.param(param.first).value_or("")));
    end_section();
  }

  void end_section() {
    Part& part = rows_.back().emplace_back(Part{"", cells_.size()});
    for (const std::string& cell : cells_) part.text.append(cell).push_back(',');
    cells_.clear();
  }

  /// Text, or a number that may be optional.
  template <class T>
  void add(std::string_view column, const T& value) {
    Row& names = names_[rows_.back().size()];
    const auto index = static_cast<std::size_t>(std::ranges::find(names, column) - names.begin());
    if (index == names.size()) names.emplace_back(column);
    if (index >= cells_.size()) cells_.resize(names.size());
    if constexpr (std::convertible_to<T, std::string_view>) {
      cells_[index] = csv_cell(value);
    } else if (const std::optional number = value) {
      cells_[index] = fmt::to_string(*number);
    }
  }

  [[nodiscard]] std::string str() const {
    std::string csv;
    for (const auto& [section, names] : names_) {
      for (const std::string& name : names) csv.append(csv_cell(name)).push_back(',');
    }
    csv.back() = '\n';
    for (const std::vector<Part>& row : std::span(rows_).subspan(1)) {
      for (const auto& [section, names] : names_)
        csv.append(row[section].text).append(names.size() - row[section].cells, ',');
      csv.back() = '\n';
    }
    return csv;
  }

 private:
  /// A section of a row, joined to save memory. Later rows may add columns to it.
  struct Part {
    std::string text;
    std::size_t cells = 0;
  };

  std::map<std::size_t, Row> names_;  ///< By section.
  std::vector<std::vector<Part>> rows_;
  Row cells_;  ///< Of the section that has not ended.
};

void add_phase(Csv& csv, const Phase& phase) {
  const std::string prefix = phase.name + '_';
  Phase::fields(phase, [&]<class Field>(const char* key, const Field& field, auto...) {
    if constexpr (std::same_as<Field, decltype(phase.ci95_us)>) {
      csv.add(prefix + "ci95_low_us", field ? std::optional(field->low) : std::nullopt);
      csv.add(prefix + "ci95_high_us", field ? std::optional(field->high) : std::nullopt);
    } else if constexpr (!std::ranges::range<Field>) {
      csv.add(prefix + key, field);
    }
  });
  csv.add(prefix + "processes", std::max<std::size_t>(phase.process_us.size(), 1));
  csv.add(prefix + "samples", phase.samples_us.size());
}

void add_result_row(Csv& csv, const Result& result, const Run& run) {
  csv.start_row(result, result.params);
  for (const Input& input : result.inputs) csv.add(input.name + "_path", input.path);
  csv.end_section();
  csv.add("status", result.status);
  csv.add("message", result.message);
  csv.add("requests", result.requests);
  csv.add("failed", result.failed);
  csv.add("fallback", result.fallback);
  csv.add("floor_ratio", result.floor_ratio());
  for (const Phase& phase : result.phases) add_phase(csv, phase);
  csv.end_section();
  for (const auto& [name, value] : result.metrics) csv.add(name, value);
  csv.end_section();
  if (result.adapter) csv.add("revision", result.revision());
  csv.end_section();
  csv.add("executor", executor_name(run.executor));
  csv.add("device", run.device.name);
  csv.add("note", run.executor == simt::Executor::cpu ? cpu_warning : "");
  csv.add("device_sms", run.device.sms);
  csv.add("total_us", result.total_us());
  csv.add("date", run.date);
  csv.add("commit", run.commit);
  csv.end_section();
}

void add_figure_row(Csv& csv, const Pairing& pairing, const Match& match, const Figure* figure) {
  csv.start_row(match.latest(), match.latest().sorted_params());
  csv.add("standing", key_of(name_of(match.standing())));
  csv.add("old_status", match.before != nullptr ? match.before->status : "");
  csv.add("new_status", match.after != nullptr ? match.after->status : "");
  if (figure != nullptr) {
    csv.add("figure", key_of(*figure));
    csv.add("old", value_of(figure->before));
    csv.add("new", value_of(figure->after));
    csv.add("change_percent", figure->change_percent());
    csv.add("verdict", name_of(figure->verdict));
    csv.add("has_intervals", figure->is_confident());
  }
  csv.add("old_device", pairing.old_device.text());
  csv.add("new_device", pairing.new_device.text());
  csv.add("note", pairing.involves_cpu() ? cpu_warning : "");
  csv.end_section();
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
  std::vector<Row> rows = table.with_headings();
  std::string text;
  for (Row& row : rows) {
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
