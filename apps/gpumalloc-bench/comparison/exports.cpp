#include "apps/gpumalloc-bench/comparison/exports.hpp"

#include <algorithm>
#include <set>
#include <vector>

#include "apps/gpumalloc-bench/report/csv.hpp"
#include "apps/gpumalloc-bench/report/record.hpp"
#include "apps/gpumalloc-bench/supervision/settings.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

using Texts = std::vector<std::string>;

/// `no_longer_ok`, `only_in_old`.
std::string key_of(Standing standing) {
  std::string key = lower_case(standing_name(standing));
  std::ranges::replace(key, ' ', '_');
  return key;
}

std::string figure_name(const Cell& cell) { return cell.is_phase ? cell.name + "_us" : cell.name; }

/// A JSON object, as text. A tree of a large comparison would take many times the memory.
class Members {
 public:
  Members& json(std::string_view name, std::string_view value) {
    members_.push_back(formatted("{}:{}", json_string(name), value));
    return *this;
  }
  Members& text(std::string_view name, std::string_view value) {
    return json(name, json_string(value));
  }
  Members& number(std::string_view name, std::optional<double> value) {
    return value ? json(name, formatted("{}", *value)) : *this;
  }
  [[nodiscard]] std::string str() const { return formatted("{{{}}}", join(members_, ",")); }

 private:
  Texts members_;
};

std::string json_of(const DeviceKind& device) {
  return Members()
      .text("executor", executor_name(device.executor))
      .text("name", device.name)
      .json("sms", std::to_string(device.sms))
      .str();
}

std::string json_of(const Cell& cell) {
  Members out;
  if (cell.before) out.number("old", cell.before->value);
  if (cell.after) out.number("new", cell.after->value);
  return out.number("change_percent", cell.change_percent())
      .text("verdict", verdict_name(cell.verdict))
      .json("has_intervals", cell.is_confident() ? "true" : "false")
      .str();
}

std::string json_of(const Match& match) {
  const CaseIdentity& identity = match.latest().identity;
  Members params;
  for (const auto& [name, value] : identity.params) params.text(name, value);
  Members figures;
  for (const Cell& cell : match.cells) figures.json(figure_name(cell), json_of(cell));
  Members out;
  out.text("allocator", identity.allocator)
      .text("workload", identity.workload)
      .text("mode", identity.mode)
      .json("params", params.str())
      .text("standing", key_of(match.standing()));
  if (match.before != nullptr) out.text("old_status", match.before->status);
  if (match.after != nullptr) out.text("new_status", match.after->status);
  return out.json("figures", figures.str()).str();
}

std::string json_of(const Pairing& pairing) {
  Members counts;
  for (const Verdict each : verdicts) {
    counts.json(verdict_name(each), std::to_string(pairing.tally.of(each)));
  }
  for (const Standing each : standings) {
    counts.json(key_of(each), std::to_string(pairing.tally.of(each)));
  }
  Texts cases;
  cases.reserve(pairing.matches.size());
  for (const Match& match : pairing.matches) cases.push_back("\n      " + json_of(match));
  return Members()
      .json("old_device", json_of(pairing.old_device))
      .json("new_device", json_of(pairing.new_device))
      .json("counts", counts.str())
      .json("cases", formatted("[{}\n    ]", join(cases, ",")))
      .str();
}

std::string csv_of(const Cell& cell) {
  const auto value = [](const std::optional<Reading>& reading) {
    return reading ? formatted("{}", reading->value) : "";
  };
  const std::optional<double> change = cell.change_percent();
  return formatted("{},{},{},{},{},{}", csv_cell(figure_name(cell)), value(cell.before),
                   value(cell.after), change ? formatted("{}", *change) : "",
                   verdict_name(cell.verdict), cell.is_confident());
}

std::string csv_of(const Match& match, const std::set<std::string>& param_names) {
  const StoredResult& result = match.latest();
  const CaseIdentity& identity = result.identity;
  Texts cells{identity.allocator, result.origin, identity.workload, identity.mode};
  for (const std::string& name : param_names) {
    const auto param = identity.params.find(name);
    cells.push_back(param != identity.params.end() ? csv_param(param->second) : "");
  }
  cells.push_back(key_of(match.standing()));
  for (const StoredResult* side : {match.before, match.after}) {
    cells.push_back(side != nullptr ? side->status : "");
  }
  std::ranges::transform(cells, cells.begin(), csv_cell);
  return join(cells, ",");
}

}  // namespace

std::string comparison_json(const Comparison& comparison) {
  Texts warnings(comparison.warnings.size());
  std::ranges::transform(comparison.warnings, warnings.begin(), json_string);
  Texts devices;
  devices.reserve(comparison.pairings.size());
  for (const Pairing& pairing : comparison.pairings) devices.push_back("\n    " + json_of(pairing));
  return formatted(
      "{{\n  \"threshold_percent\": {},\n  \"regression\": {},\n  \"warnings\": [{}],\n"
      "  \"devices\": [{}\n  ]\n}}\n",
      comparison.threshold_percent, comparison.has_regression(), join(warnings, ","),
      join(devices, ","));
}

std::string comparison_csv(const Comparison& comparison) {
  std::set<std::string> param_names;
  for (const Pairing& pairing : comparison.pairings) {
    for (const Match& match : pairing.matches) {
      for (const auto& param : match.latest().identity.params) param_names.insert(param.first);
    }
  }
  std::string csv = "allocator,origin,workload,mode,";
  for (const std::string& name : param_names) csv += csv_cell(name) + ',';
  csv +=
      "standing,old_status,new_status,figure,old,new,change_percent,verdict,has_intervals,"
      "old_device,new_device,note\n";
  for (const Pairing& pairing : comparison.pairings) {
    const std::string devices = formatted("{},{},{}", csv_cell(kind_text(pairing.old_device)),
                                          csv_cell(kind_text(pairing.new_device)),
                                          pairing.involves_cpu() ? cpu_warning : "");
    for (const Match& match : pairing.matches) {
      const std::string start = csv_of(match, param_names);
      if (match.cells.empty()) csv += formatted("{},,,,,,,{}\n", start, devices);
      for (const Cell& cell : match.cells)
        csv += formatted("{},{},{}\n", start, csv_of(cell), devices);
    }
  }
  return csv;
}

}  // namespace gpumalloc::driver
