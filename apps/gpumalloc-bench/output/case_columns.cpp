#include "apps/gpumalloc-bench/output/case_columns.hpp"

#include <cmath>
#include "allocators/concepts.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {

std::string number_text(std::optional<double> value) {
  if (!value) return not_measured;
  int decimals = 0;
  for (const double limit : {100, 10, 1}) decimals += *value < limit ? 1 : 0;
  return fmt::format("{:.{}f}", *value, decimals);
}

std::string metric_text(const bench::Metric& metric, std::optional<double> measured) {
  if (!measured) return not_measured;
  double value = *measured;
  if (metric.unit == bench::Unit::share) return fmt::format("{:.1f}%", value * 100);
  if (metric.unit != bench::Unit::bytes) {
    const bool is_whole = metric.unit != bench::Unit::us && std::trunc(value) == value;
    return is_whole ? fmt::format("{:.0f}", value) : number_text(value);
  }
  std::string_view unit;
  for (const std::string_view larger : {"KiB", "MiB", "GiB", "TiB"}) {
    if (value < 1024) break;
    value /= 1024;
    unit = larger;
  }
  return unit.empty() ? fmt::format("{:.0f}B", value) : number_text(value).append(unit);
}

InputVersions versions_in(std::span<const ResultFile> files) {
  InputVersions versions;
  for (const ResultFile& file : files) {
    for (const Result& result : file.results) {
      for (const Input& input : result.inputs)
        versions[input.path].insert(result.param(input.name).value_or(""));
    }
  }
  return versions;
}

std::vector<std::string> Section::params() const {
  std::vector<std::string> names;
  for (const Result* result : results) {
    auto next = names.begin();
    for (const auto& [name, value] : result->params) {
      const auto place = std::ranges::find(names, name);
      next = (place != names.end() ? place : names.insert(next, name)) + 1;
    }
  }
  return names;
}

bool Section::shows(const bench::Metric& figure) const {
  return (is_of_gpu || !figure.is_time()) && std::ranges::any_of(results, [&](const Result* each) {
           return each->figure(figure.name).has_value();
         });
}

std::vector<Section> sections_of(const ResultFile& file, std::string (*subject)(const Result&)) {
  std::vector<Section> sections;
  std::map<std::pair<DeviceKind, std::string>, std::size_t> places;
  std::map<std::string, std::set<std::uint64_t>> sms_by_name;
  for (const Result& result : file.results) {
    const DeviceKind device = file.run_of(result).kind();
    const auto [place, is_new] = places.try_emplace({device, subject(result)}, sections.size());
    if (is_new) sections.emplace_back();
    sms_by_name[device.name].insert(device.sms);
    sections[place->second].results.push_back(&result);
  }
  for (Section& section : sections) {
    const DeviceKind device = file.run_of(*section.results.front()).kind();
    section.device = sms_by_name[device.name].size() > 1 ? device.text() : device.name;
    section.title = fmt::format("{} on {}", section.results.front()->workload, section.device);
    section.is_of_gpu = device.executor == simt::Executor::gpu;
  }
  return sections;
}

CaseColumns::CaseColumns(Table& table, std::span<const Result* const> results,
                         std::span<const std::string> names, const InputVersions& versions)
    : table_(table), versions_(versions) {
  std::vector<std::string> constants;
  std::map<std::set<std::string_view>, std::vector<std::string>> constants_by_modes;
  for (const std::string& name : names) {
    std::set<std::string> values;
    std::set<std::string_view> modes_with;
    std::set<std::string_view> modes_without;
    for (const Result* result : results) {
      const bool has_it = result->param(name).has_value();
      (has_it ? modes_with : modes_without).insert(result->mode);
      if (has_it && values.size() < 2) values.insert(param_text(*result, name));
    }
    // A row's mode may be enough to tell the value.
    if (values.size() != 1 ||
        std::ranges::find_first_of(modes_with, modes_without) != modes_with.end()) {
      variables_.push_back(name);
      table.columns.push_back({name, Table::Align::right});
    } else {
      (modes_without.empty() ? constants : constants_by_modes[modes_with])
          .push_back(name + ' ' + *values.begin());
    }
  }
  if (!constants.empty()) table.title += ": " + join(constants, ", ");
  for (const auto& [modes, texts] : constants_by_modes) {
    table.notes.push_back(fmt::format("In {}: {}.", fmt::join(modes, ", "), join(texts, ", ")));
  }

  std::map<std::string_view, std::string_view> revisions;
  has_revisions_ = std::ranges::any_of(results, [&](const Result* result) {
    return revisions.try_emplace(result->allocator, result->revision()).first->second !=
           result->revision();
  });
}

Row CaseColumns::params_of(const Result& result) const {
  Row row;
  row.reserve(table_.columns.size());
  for (const std::string& name : variables_) row.push_back(param_text(result, name));
  return row;
}

Row CaseColumns::allocator_of(const Result& result, bool used_fallback) {
  Row row{result.allocator};
  if (result.origin == origin::reimplementation)
    table_.mark(row[0], "*", "A reimplementation of the published design, not its authors' code.");
  if (result.origin == origin::external)
    table_.mark(row[0], "§", "Outside code, run through an adapter.");
  if (used_fallback) table_.mark(row[0], "†", fallback_note);
  if (has_revisions_)
    row.emplace_back(result.revision().empty() ? not_measured : result.revision());
  return row;
}

void CaseColumns::add_columns(std::span<const Table::Column> more) {
  table_.columns.push_back({"allocator"});
  if (has_revisions_) table_.columns.push_back({"revision"});
  table_.columns.push_back({"mode"});
  table_.columns.insert(table_.columns.end(), more.begin(), more.end());
}

void CaseColumns::add_row(const Result& result, bool used_fallback, Row more) {
  Row& row = table_.rows.emplace_back(params_of(result));
  std::ranges::move(allocator_of(result, used_fallback), std::back_inserter(row));
  row.push_back(result.mode);
  std::ranges::move(more, std::back_inserter(row));
}

std::string CaseColumns::param_text(const Result& result, const std::string& name) const {
  const std::optional<std::string> text = result.param(name);
  if (!text) return not_measured;
  if (const Input* input = find_named(result.inputs, name)) {
    if (versions_.at(input->path).size() == 1) return input->path;
    return fmt::format("{} #{}", input->path, text->substr(text->find(':') + 1, 8));
  }
  const Json& value = result.params.at(name);
  return name == "heap" && value.is_number_unsigned() ? bytes_text(value) : *text;
}

}  // namespace gpumalloc::driver
