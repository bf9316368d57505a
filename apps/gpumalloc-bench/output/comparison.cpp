#include "apps/gpumalloc-bench/output/comparison.hpp"

#include "apps/gpumalloc-bench/results/json.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

/// Rows about cases, as a table for each workload.
class Listing {
 public:
  Listing(std::string heading, std::vector<Table::Column> columns)
      : heading_(std::move(heading)), columns_(std::move(columns)) {}

  void add(const Match& match, std::vector<std::string> cells, const char* note = nullptr) {
    lines_[match.latest().workload].push_back({&match, std::move(cells), note});
  }

  void append_to(std::vector<Table>& tables, std::string_view devices,
                 const InputVersions& versions) {
    for (auto& [workload, lines] : lines_) {
      std::vector<const Result*> results;
      std::set<std::string> names;
      for (const Line& line : lines) {
        results.push_back(&line.match->latest());
        for (const auto& param : results.back()->params) names.insert(param.first);
      }
      Table& table =
          tables.emplace_back(Table{fmt::format("{}: {} on {}", heading_, workload, devices)});
      CaseColumns cases(table, results, std::vector(names.begin(), names.end()), versions);
      table.columns.insert(table.columns.end(), columns_.begin(), columns_.end());
      for (auto& [match, cells, note] : lines) {
        const bool used_fallback = match->latest().fallback > 0U ||
                                   (match->before != nullptr && match->before->fallback > 0U);
        std::ranges::move(std::exchange(cells, {}),
                          std::back_inserter(cases.add_row(match->latest(), used_fallback)));
        if (note != nullptr) table.add_note(note);
      }
    }
  }

 private:
  struct Line {
    const Match* match;
    std::vector<std::string> cells;
    const char* note;
  };

  std::string heading_;
  std::vector<Table::Column> columns_;
  std::map<std::string_view, std::vector<Line>> lines_;
};

void list_figure(Listing& listing, const Match& match, const Figure& figure) {
  const auto text = [&](const std::optional<Reading>& reading) -> std::string {
    if (!reading) return not_measured;
    return figure.metric != nullptr ? metric_text(*figure.metric, reading->value)
                                    : number_text(reading->value);
  };
  const std::optional<double> change = figure.change_percent();
  const bool is_weak = figure.verdict != Verdict::unmatched && !figure.is_confident();
  listing.add(
      match,
      {fmt::format("{}{}", figure.name, figure.metric != nullptr ? "" : " µs"), text(figure.before),
       text(figure.after), change ? fmt::format("{:+.1f}%", *change) : not_measured,
       fmt::format("{}{}", name_of(figure.verdict), is_weak ? " ?" : "")},
      is_weak ? "? No confidence interval, since it was measured too few times." : nullptr);
}

/// Counts that are rarely above zero have a column only then.
Table summary_of(const Pairing& pairing, std::string_view devices, double threshold_percent) {
  std::map<std::string_view, Tally> by_allocator;
  for (const Match& match : pairing.matches) by_allocator[match.latest().allocator].add(match);
  Table table{fmt::format("Summary on {}, with a threshold of {}%", devices, threshold_percent),
              {{"allocator"}}};
  for (const auto& entry : by_allocator) table.rows.push_back({std::string(entry.first)});
  table.rows.push_back({"all"});
  const auto add_column = [&](const char* name, bool always) {
    if (!always && pairing.tally.of(name) == 0) return;
    table.columns.push_back({name, Table::Align::right});
    auto row = table.rows.begin();
    for (const auto& entry : by_allocator) row++->push_back(std::to_string(entry.second.of(name)));
    row->push_back(std::to_string(pairing.tally.of(name)));
  };
  for (const char* const& name : verdict_names) add_column(name, &name < verdict_names.begin() + 3);
  for (const char* name : std::span(standing_names).subspan(1)) add_column(name, false);
  table.columns.push_back({"time", Table::Align::right});
  const auto change_of = [](const Tally& tally) {
    const std::optional<double> change = tally.time_change_percent();
    return change ? fmt::format("{:+.1f}%", *change) : not_measured;
  };
  auto row = table.rows.begin();
  for (const auto& entry : by_allocator) row++->push_back(change_of(entry.second));
  row->push_back(change_of(pairing.tally));
  table.notes.emplace_back("Time is the change in the geometric mean of the phases, floors aside.");
  table.notes.push_back(fmt::format(
      "Verdicts count the phases and metrics of the cases that are ok in both files: {} of {}.",
      pairing.tally.of(name_of(Standing::ok)), pairing.matches.size()));
  return table;
}

Json match_json(const Match& match) {
  const Result& result = match.latest();
  Json out{{"allocator", result.allocator},
           {"workload", result.workload},
           {"mode", result.mode},
           {"params", result.sorted_params()},
           {"standing", key_of(name_of(match.standing()))}};
  if (match.before != nullptr) out["old_status"] = match.before->status;
  if (match.after != nullptr) out["new_status"] = match.after->status;
  out["figures"] = Json::object();
  for (const Figure& figure : match.figures) {
    Json& entry = out["figures"][key_of(figure)];
    if (figure.before) entry["old"] = figure.before->value;
    if (figure.after) entry["new"] = figure.after->value;
    if (const auto change = figure.change_percent()) entry["change_percent"] = *change;
    entry["verdict"] = name_of(figure.verdict);
    entry["has_intervals"] = figure.is_confident();
  }
  return out;
}

/// As text, with a line for each case. One tree would take many times the memory.
std::string pairing_json(const Pairing& pairing) {
  const auto device = [](const DeviceKind& kind) {
    return json_text(
        Json{{"executor", executor_name(kind.executor)}, {"name", kind.name}, {"sms", kind.sms}});
  };
  const std::optional<double> change = pairing.tally.time_change_percent();
  Json counts;
  for (const auto names : {std::span<const char* const>(verdict_names),
                           std::span<const char* const>(standing_names)}) {
    for (const char* name : names) counts[key_of(name)] = pairing.tally.of(name);
  }
  std::vector<std::string> cases;
  cases.reserve(pairing.matches.size());
  for (const Match& match : pairing.matches) cases.push_back(json_text(match_json(match)));
  return fmt::format(
      "\n    {{\"old_device\":{},\"new_device\":{},\"counts\":{},{}\"cases\":[\n      {}\n    ]}}",
      device(pairing.old_device), device(pairing.new_device), counts.dump(),
      change ? fmt::format("\"time_change_percent\":{},", *change) : "", join(cases, ",\n      "));
}

std::vector<Table> tables_of(const Pairing& pairing, double threshold_percent,
                             const InputVersions& versions, bool show_all) {
  constexpr Table::Align right = Table::Align::right;
  Listing figures(show_all ? "Figures" : "Changes",
                  {{"figure"}, {"old", right}, {"new", right}, {"change", right}, {"verdict"}});
  Listing statuses("Statuses", {{"old"}, {"new"}, {"message"}});
  Listing only_old("Only in OLD", {{"status"}});
  Listing only_new("Only in NEW", {{"status"}});
  for (const Match& match : pairing.matches) {
    if (match.before == nullptr || match.after == nullptr) {
      (match.before != nullptr ? only_old : only_new).add(match, {match.latest().status});
    } else if (match.before->status != match.after->status || (show_all && !match.after->is_ok())) {
      const Result* failed = match.after->is_ok() ? match.before : match.after;
      statuses.add(match, {match.before->status, match.after->status, failed->message});
    }
    for (const Figure& figure : match.figures) {
      if (show_all || figure.verdict != Verdict::unchanged) list_figure(figures, match, figure);
    }
  }

  std::string devices = pairing.old_device.text();
  if (pairing.new_device != pairing.old_device) devices += ", then " + pairing.new_device.text();
  std::vector<Table> tables;
  only_old.append_to(tables, pairing.old_device.text(), versions);
  only_new.append_to(tables, pairing.new_device.text(), versions);
  figures.append_to(tables, devices, versions);
  statuses.append_to(tables, devices, versions);
  tables.push_back(summary_of(pairing, devices, threshold_percent));
  if (pairing.involves_cpu()) {
    for (Table& table : tables) table.notes.emplace_back(cpu_warning);
  }
  return tables;
}

}  // namespace

std::string key_of(std::string_view standing) {
  std::string key = lower_case(standing);
  std::ranges::replace(key, ' ', '_');
  return key;
}

std::string key_of(const Figure& figure) {
  return fmt::format("{}{}", figure.name, figure.metric != nullptr ? "" : "_us");
}

std::vector<Table> comparison_tables(const Comparison& comparison, const InputVersions& versions,
                                     bool show_all) {
  std::vector<Table> tables;
  for (const Pairing& pairing : comparison.pairings)
    std::ranges::move(tables_of(pairing, comparison.threshold_percent, versions, show_all),
                      std::back_inserter(tables));
  return tables;
}

std::string comparison_json(const Comparison& comparison) {
  std::vector<std::string> devices;
  devices.reserve(comparison.pairings.size());
  for (const Pairing& pairing : comparison.pairings) devices.push_back(pairing_json(pairing));
  return fmt::format(
      "{{\n  \"threshold_percent\": {},\n  \"regression\": {},\n  \"failures\": {},\n  "
      "\"warnings\": {},\n  "
      "\"devices\": [{}\n  ]\n}}\n",
      comparison.threshold_percent, !comparison.failures.empty(),
      json_text(Json(comparison.failures)), json_text(Json(comparison.warnings)),
      join(devices, ","));
}

}  // namespace gpumalloc::driver
