#include "apps/gpumalloc-bench/output/comparison.hpp"

#include "apps/gpumalloc-bench/results/json.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

/// Rows about cases, as a table for each workload.
struct Listing {
  std::string_view heading;
  std::string devices;
  std::vector<Table::Column> columns;
  std::map<std::string_view, std::vector<std::pair<const Match*, Row>>> rows;
  std::map<std::string_view, std::set<std::string_view>> notes;

  void add(const Match& match, Row cells) {
    rows[match.latest().workload].emplace_back(&match, std::move(cells));
  }

  void move_to(std::vector<Table>& tables, const InputVersions& versions) {
    for (auto& [workload, own] : rows) {
      std::vector<const Result*> results;
      std::set<std::string> names;
      for (const auto& [match, cells] : own) {
        results.push_back(&match->latest());
        for (const auto& param : results.back()->params) names.insert(param.first);
      }
      Table& table =
          tables.emplace_back(Table{fmt::format("{}: {} on {}", heading, workload, devices)});
      CaseColumns cases(table, results, std::vector(names.begin(), names.end()), versions);
      cases.add_columns(columns);
      for (auto& [match, cells] : own) {
        const bool used_fallback = match->latest().fallback > 0U ||
                                   (match->before != nullptr && match->before->fallback > 0U);
        cases.add_row(match->latest(), used_fallback, std::exchange(cells, {}));
      }
      table.notes.insert(table.notes.end(), notes[workload].begin(), notes[workload].end());
    }
  }
};

std::string change_text(std::optional<double> percent) {
  return percent ? fmt::format("{:+.1f}%", *percent) : not_measured;
}

void list_figure(Listing& listing, const Match& match, const Figure& figure) {
  const auto text = [&](const std::optional<Reading>& reading) {
    return metric_text(
        figure.metric != nullptr ? *figure.metric : bench::Metric{"", bench::Unit::us},
        value_of(reading));
  };
  std::string verdict = name_of(figure.verdict);
  std::set<std::string_view>& notes = listing.notes[match.latest().workload];
  if (figure.verdict != Verdict::unmatched && !figure.is_confident()) {
    verdict += " ?";
    notes.emplace("? No confidence interval, since it was measured too few times.");
  }
  if (figure.verdict == Verdict::unclear && figure.before && figure.after &&
      figure.before->interval.low > 0) {
    const bench::Interval was = figure.before->interval;
    const bench::Interval is = figure.after->interval;
    verdict += fmt::format(" ({} to {})", change_text(100 * (is.low / was.high - 1)),
                           change_text(100 * (is.high / was.low - 1)));
    notes.emplace("In brackets are the changes that the two intervals allow.");
  }
  listing.add(match, {fmt::format("{}{}", figure.name, figure.metric != nullptr ? "" : " µs"),
                      text(figure.before), text(figure.after), change_text(figure.change_percent()),
                      verdict});
}

/// Counts that are rarely above zero have a column only then.
Table summary_of(const Pairing& pairing, std::string_view devices, double threshold_percent) {
  std::map<std::string_view, Tally> by_allocator;
  for (const Match& match : pairing.matches) by_allocator[match.latest().allocator].add(match);
  std::vector<const char*> names(verdict_names.begin(), verdict_names.end());
  names.insert(names.end(), standing_names.begin() + 1, standing_names.end());
  const auto is_zero = [&](const char* name) { return pairing.tally.of(name) == 0; };
  names.erase(std::remove_if(names.begin() + 3, names.end(), is_zero), names.end());

  Table table{fmt::format("Summary on {}, with a threshold of {}%", devices, threshold_percent),
              {{"allocator"}}};
  for (const char* name : names) table.columns.push_back({name, Table::Align::right});
  table.columns.push_back({"time", Table::Align::right});
  const auto add_row = [&](std::string_view allocator, const Tally& tally) {
    Row& row = table.rows.emplace_back(1, std::string(allocator));
    for (const char* name : names) row.push_back(std::to_string(tally.of(name)));
    row.push_back(change_text(tally.time_change_percent()));
  };
  for (const auto& [allocator, tally] : by_allocator) add_row(allocator, tally);
  add_row("all", pairing.tally);
  table.notes.emplace_back("Time is the change in the geometric mean of the phases, floors aside.");
  table.notes.push_back(fmt::format(
      "Verdicts count the phases and metrics of the cases that are ok in both files: {} of {}.",
      pairing.tally.of(name_of(Standing::ok)), pairing.matches.size()));
  return table;
}

std::string match_json(const Match& match) {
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
  return json_text(out);
}

/// An object whose last member is a list of texts. One tree would take many times the memory.
std::string with_list(const Json& object, std::string_view key,
                      std::span<const std::string> items) {
  std::string text = json_text(object);
  text.pop_back();
  return fmt::format("{},\"{}\":[\n{}\n]}}", text, key, fmt::join(items, ",\n"));
}

std::string pairing_json(const Pairing& pairing) {
  const auto device = [](const DeviceKind& kind) {
    return Json{{"executor", executor_name(kind.executor)}, {"name", kind.name}, {"sms", kind.sms}};
  };
  Json out{{"old_device", device(pairing.old_device)}, {"new_device", device(pairing.new_device)}};
  for (const char* name : verdict_names) out["counts"][name] = pairing.tally.of(name);
  for (const char* name : standing_names) out["counts"][key_of(name)] = pairing.tally.of(name);
  if (const auto change = pairing.tally.time_change_percent()) out["time_change_percent"] = *change;
  std::vector<std::string> cases(pairing.matches.size());
  std::ranges::transform(pairing.matches, cases.begin(), match_json);
  return with_list(out, "cases", cases);
}

void add_tables(std::vector<Table>& tables, const Pairing& pairing, double threshold_percent,
                const InputVersions& versions, bool show_all) {
  constexpr Table::Align right = Table::Align::right;
  std::string devices = pairing.old_device.text();
  if (pairing.new_device != pairing.old_device) devices += ", then " + pairing.new_device.text();
  Listing only_old{"Only in OLD", pairing.old_device.text(), {{"status"}}};
  Listing only_new{"Only in NEW", pairing.new_device.text(), {{"status"}}};
  Listing figures{show_all ? "Figures" : "Changes",
                  devices,
                  {{"figure"}, {"old", right}, {"new", right}, {"change", right}, {"verdict"}}};
  Listing statuses{"Statuses", devices, {{"old"}, {"new"}, {"message"}}};
  std::size_t unlisted = 0;
  for (const Match& match : pairing.matches) {
    if (match.before == nullptr || match.after == nullptr) {
      (match.before != nullptr ? only_old : only_new).add(match, {match.latest().status});
    } else if (match.before->status != match.after->status || (show_all && !match.after->is_ok())) {
      const Result* failed = match.after->is_ok() ? match.before : match.after;
      statuses.add(match, {match.before->status, match.after->status, failed->message});
    }
    for (const Figure& figure : match.figures) {
      if (show_all || !figure.is_within_threshold) {
        list_figure(figures, match, figure);
      } else if (figure.verdict == Verdict::unclear) {
        ++unlisted;
      }
    }
  }
  for (Listing* listing : {&only_old, &only_new, &figures, &statuses})
    listing->move_to(tables, versions);
  tables.push_back(summary_of(pairing, devices, threshold_percent));
  if (unlisted == 0) return;
  tables.back().notes.push_back(fmt::format(
      "Only --all lists the {} that stayed within the threshold, with intervals so wide "
      "that they could hide a change.",
      counted(unlisted, "unclear figure")));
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
  for (const Pairing& pairing : comparison.pairings) {
    const std::size_t first = tables.size();
    add_tables(tables, pairing, comparison.threshold_percent, versions, show_all);
    for (Table& table : std::span(tables).subspan(first)) {
      if (pairing.involves_cpu()) table.notes.emplace_back(cpu_warning);
    }
  }
  return tables;
}

std::string comparison_json(const Comparison& comparison) {
  std::vector<std::string> devices(comparison.pairings.size());
  std::ranges::transform(comparison.pairings, devices.begin(), pairing_json);
  const Json out{{"threshold_percent", comparison.threshold_percent},
                 {"regression", !comparison.failures.empty()},
                 {"failures", comparison.failures},
                 {"warnings", comparison.warnings}};
  return with_list(out, "devices", devices) + '\n';
}

}  // namespace gpumalloc::driver
