#include "apps/gpumalloc-bench/report/results_tables.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "apps/gpumalloc-bench/axes/values.hpp"
#include "apps/gpumalloc-bench/cases/identity.hpp"
#include "apps/gpumalloc-bench/report/marks.hpp"
#include "apps/gpumalloc-bench/report/number_text.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

using Records = std::vector<const Record*>;

/// The digests that each input file has had.
using Contents = std::map<std::string, std::set<std::string>>;

Contents contents_of(const Results& results) {
  Contents contents;
  for (const Record& record : results.records) {
    for (const auto& param : record.params) {
      const std::string path = path_of(param.second);
      if (!path.empty()) contents[path].insert(value_text(param.second));
    }
  }
  return contents;
}

std::string param_text(const std::string& name, const bench::Value& value,
                       const Contents& contents) {
  if (const std::string path = path_of(value); !path.empty()) {
    return contents.at(path).size() > 1 ? path_with_digest(path, value_text(value)) : path;
  }
  return name == "heap" ? bytes_text(std::get<std::uint64_t>(value)) : value_text(value);
}

std::optional<double> median_of(const Record& record, const std::string& phase) {
  const auto found = std::ranges::find(record.phases, phase, &PhaseRecord::name);
  return found == record.phases.end() ? std::nullopt : std::optional(found->warm.median);
}

std::optional<double> cold_total(const Record& record) {
  std::optional<double> total;
  for (const PhaseRecord& phase : record.phases) {
    if (phase.cold_us) total = total.value_or(0) + *phase.cold_us;
  }
  return total;
}

/// The worst of the phases that are sampled in every round.
std::string noise_text(const Record& record) {
  std::optional<double> worst;
  for (const PhaseRecord& phase : record.phases) {
    if (phase.name == bench::drain_phase) continue;
    if (!phase.warm.noise) return std::string(not_measured);
    worst = std::max(worst.value_or(0), *phase.warm.noise);
  }
  return worst ? formatted("{:.1f}%", *worst * 100) : std::string(not_measured);
}

std::string_view origin_mark(const Record* record) {
  if (record->origin == origin::reimplementation) return reimplementation_mark.sign;
  return record->origin == origin::external ? external_mark.sign : "";
}

std::string_view revision_of(const Record& record) {
  return record.adapter ? std::string_view(record.adapter->revision) : "";
}

/// Whether the name of an allocator is not enough to tell its rows apart.
bool mixes_revisions(const Records& records) {
  std::map<std::string_view, std::string_view> first;
  return std::ranges::any_of(records, [&](const Record* record) {
    const std::string_view own = revision_of(*record);
    return first.try_emplace(record->allocator, own).first->second != own;
  });
}

/// Every param of any record, in the order that the records agree on.
std::vector<std::string> param_names(const Records& records) {
  std::vector<std::string> names;
  for (const Record* record : records) {
    std::ptrdiff_t next = 0;
    for (const auto& param : record->params) {
      auto place = std::ranges::find(names, param.first);
      if (place == names.end()) place = names.insert(names.begin() + next, param.first);
      next = place - names.begin() + 1;
    }
  }
  return names;
}

/// How one param is spread over a table's records.
struct Spread {
  Spread(const Records& records, const std::string& name) {
    for (const Record* record : records) {
      const bench::Value* value = record->param(name);
      (value != nullptr ? modes_with : modes_without).insert(record->mode);
      if (value != nullptr) values.insert(*value);
    }
  }

  /// Whether a row's mode is enough to tell the value.
  [[nodiscard]] bool follows_mode() const {
    return values.size() == 1 && std::ranges::none_of(modes_with, [&](const std::string& mode) {
             return modes_without.contains(mode);
           });
  }

  std::set<bench::Value> values;
  std::set<std::string> modes_with;
  std::set<std::string> modes_without;
};

/// Lays out records that share a kind of device and a workload.
class TableBuilder {
 public:
  TableBuilder(const Records& records, const simt::DeviceInfo& device,
               std::string_view device_title, const Contents& contents)
      : contents_(contents), has_revisions_(mixes_revisions(records)) {
    find_variables(records, device_title);
    add_columns();
    add_legend(records, device);
    for (const Record* record : records) add_row(*record);
  }

  Table take() { return std::move(table_); }

 private:
  void find_variables(const Records& records, std::string_view device_title) {
    const Record& first = *records.front();
    std::vector<std::string> constants;
    std::map<std::vector<std::string>, std::vector<std::string>> constants_by_modes;
    for (const std::string& name : param_names(records)) {
      const Spread spread(records, name);
      const std::string text =
          formatted("{} {}", name, param_text(name, *spread.values.begin(), contents_));
      if (!spread.follows_mode()) {
        variables_.push_back(name);
      } else if (spread.modes_without.empty()) {
        constants.push_back(text);
      } else {
        constants_by_modes[{spread.modes_with.begin(), spread.modes_with.end()}].push_back(text);
      }
    }
    for (const auto& [modes, texts] : constants_by_modes) {
      table_.notes.push_back(formatted("In {}: {}.", join(modes, ", "), join(texts, ", ")));
    }
    metrics_ = first.headline_metrics;
    table_.title = formatted("{} on {}: {}", first.workload, device_title, join(constants, ", "));

    for (const Record* record : records) {
      for (const PhaseRecord& phase : record->phases) {
        if (std::ranges::count(phases_, phase.name) == 0) phases_.push_back(phase.name);
        has_rounds_ = has_rounds_ || phase.name != bench::drain_phase;
      }
      has_ratios_ = has_ratios_ || record->floor_ratio().has_value();
    }
  }

  void add_columns() {
    std::vector<Table::Column>& columns = table_.columns;
    for (const std::string& name : variables_) columns.push_back({name, Table::Align::right});
    columns.push_back({"allocator"});
    if (has_revisions_) columns.push_back({"revision"});
    for (const char* heading : {"mode", "status"}) columns.push_back({heading});
    for (const std::string& phase : phases_)
      columns.push_back({phase + " µs", Table::Align::right});
    for (const std::string& metric : metrics_) columns.push_back({metric, Table::Align::right});
    if (has_ratios_) columns.push_back({"× floor", Table::Align::right});
    if (has_rounds_) {
      for (const char* heading : {"noise", "cold µs"})
        columns.push_back({heading, Table::Align::right});
    }
  }

  void add_legend(const Records& records, const simt::DeviceInfo& device) {
    if (device.executor == simt::Executor::cpu) table_.notes.emplace_back(cpu_warning);
    for (const Mark& mark : {reimplementation_mark, external_mark}) {
      if (std::ranges::count(records, mark.sign, origin_mark) > 0) {
        table_.notes.push_back(mark.note());
      }
    }
    if (std::ranges::any_of(records, &Record::used_fallback)) {
      table_.notes.push_back(fallback_mark.note());
    }
  }

  void add_row(const Record& record) {
    std::vector<std::string> row;
    row.reserve(table_.columns.size());
    for (const std::string& name : variables_) {
      const bench::Value* value = record.param(name);
      row.push_back(value != nullptr ? param_text(name, *value, contents_)
                                     : std::string(not_measured));
    }
    row.push_back(formatted("{}{}{}", record.allocator, origin_mark(&record),
                            record.used_fallback() ? fallback_mark.sign : ""));
    if (has_revisions_) {
      const std::string_view revision = revision_of(record);
      row.emplace_back(revision.empty() ? not_measured : revision);
    }
    row.push_back(record.mode);
    row.push_back(formatted("{}{}", status_name(record.status), footnote(record.message)));
    for (const std::string& phase : phases_) row.push_back(number_text(median_of(record, phase)));
    for (const std::string& metric : metrics_) {
      const auto found = record.metrics.find(metric);
      // What a case had reached when it failed is no result.
      const bool stands = found != record.metrics.end() && record.counts;
      row.push_back(stands ? metric_text(metric, found->second) : std::string(not_measured));
    }
    if (has_ratios_) row.push_back(number_text(record.floor_ratio()));
    if (has_rounds_) {
      row.push_back(noise_text(record));
      row.push_back(number_text(cold_total(record)));
    }
    table_.rows.push_back(std::move(row));
  }

  std::string footnote(const std::string& message) {
    if (message.empty()) return "";
    const auto [entry, is_new] = footnotes_.try_emplace(message, footnotes_.size() + 1);
    if (is_new) table_.notes.push_back(formatted("[{}] {}", entry->second, message));
    return formatted(" [{}]", entry->second);
  }

  const Contents& contents_;
  Table table_;
  std::vector<std::string> variables_;
  std::vector<std::string> phases_;
  std::vector<std::string> metrics_;
  bool has_revisions_;
  bool has_ratios_ = false;
  bool has_rounds_ = false;
  std::map<std::string, std::size_t> footnotes_;
};

}  // namespace

std::vector<Table> results_tables(const Results& results) {
  std::vector<Records> groups;
  std::map<std::pair<DeviceKind, std::string>, std::size_t> group_of;
  std::map<std::string, std::set<std::uint64_t>> sizes_of;
  for (const Record& record : results.records) {
    const DeviceKind device = kind_of(results.runs.at(record.run).device);
    const auto [entry, is_new] = group_of.try_emplace({device, record.workload}, groups.size());
    if (is_new) groups.emplace_back();
    sizes_of[device.name].insert(device.sms);
    groups[entry->second].push_back(&record);
  }

  const Contents contents = contents_of(results);
  std::vector<Table> tables(groups.size());
  std::ranges::transform(groups, tables.begin(), [&](const Records& group) {
    const simt::DeviceInfo& device = results.runs.at(group.front()->run).device;
    const bool has_namesake = sizes_of.at(device.name).size() > 1;
    return TableBuilder(group, device, has_namesake ? kind_text(kind_of(device)) : device.name,
                        contents)
        .take();
  });
  return tables;
}

}  // namespace gpumalloc::driver
