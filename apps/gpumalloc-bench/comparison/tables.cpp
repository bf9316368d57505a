#include "apps/gpumalloc-bench/comparison/tables.hpp"

#include <algorithm>
#include <charconv>
#include <iterator>
#include <map>
#include <set>
#include <utility>

#include "apps/gpumalloc-bench/report/marks.hpp"
#include "apps/gpumalloc-bench/report/number_text.hpp"
#include "apps/gpumalloc-bench/report/record.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

using Row = std::vector<std::string>;
using Columns = std::vector<Table::Column>;
constexpr Table::Align right = Table::Align::right;

std::string param_text(const StoredResult& result, const std::string& name) {
  const auto param = result.identity.params.find(name);
  if (param == result.identity.params.end()) return std::string(not_measured);
  const std::string& text = param->second;
  // The two files may have had other contents under one path.
  if (const auto path = result.input_paths.find(name); path != result.input_paths.end()) {
    return path_with_digest(path->second, text);
  }
  std::uint64_t bytes = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), bytes);
  const bool is_bytes = name == "heap" && error == std::errc() && end == text.data() + text.size();
  return is_bytes ? bytes_text(bytes) : text;
}

/// Rows about cases, as a table for each workload, whose title has the params that do not vary.
class Listing {
 public:
  Listing(std::string heading, Columns columns)
      : heading_(std::move(heading)), columns_(std::move(columns)) {}

  void add(const Match& match, Row cells, const std::string& note = "") {
    Section& section = sections_[match.latest().identity.workload];
    section.lines.emplace_back(&match, std::move(cells));
    if (!note.empty()) section.notes.insert(note);
  }

  void append_to(std::vector<Table>& tables, std::string_view devices) {
    for (auto& [workload, section] : sections_) {
      tables.push_back(table_of(section, formatted("{}: {} on {}", heading_, workload, devices)));
    }
  }

 private:
  struct Section {
    std::vector<std::pair<const Match*, Row>> lines;
    std::set<std::string> notes;
  };

  static std::string marked_allocator(const Match& match, std::set<std::string>& notes) {
    const StoredResult& result = match.latest();
    std::string name = result.identity.allocator;
    const auto add = [&](const Mark& mark, bool applies) {
      if (!applies) return;
      name += mark.sign;
      notes.insert(mark.note());
    };
    add(reimplementation_mark, result.origin == origin::reimplementation);
    add(external_mark, result.origin == origin::external);
    add(fallback_mark,
        result.used_fallback || (match.before != nullptr && match.before->used_fallback));
    return name;
  }

  Table table_of(Section& section, const std::string& title) const {
    std::set<std::string> names;
    for (const auto& line : section.lines) {
      for (const auto& param : line.first->latest().identity.params) names.insert(param.first);
    }
    Table table;
    std::vector<std::string> variables;
    std::vector<std::string> constants;
    for (const std::string& name : names) {
      const std::string first = param_text(section.lines.front().first->latest(), name);
      const auto agrees = [&](const auto& line) {
        return param_text(line.first->latest(), name) == first;
      };
      if (std::ranges::all_of(section.lines, agrees)) {
        constants.push_back(formatted("{} {}", name, first));
      } else {
        variables.push_back(name);
        table.columns.push_back({name, right});
      }
    }
    table.title = constants.empty() ? title : formatted("{}: {}", title, join(constants, ", "));
    table.columns.insert(table.columns.end(), {{"allocator"}, {"mode"}});
    table.columns.insert(table.columns.end(), columns_.begin(), columns_.end());

    for (auto& [match, cells] : section.lines) {
      Row& row = table.rows.emplace_back();
      row.reserve(table.columns.size());
      for (const std::string& name : variables) row.push_back(param_text(match->latest(), name));
      row.push_back(marked_allocator(*match, section.notes));
      row.push_back(match->latest().identity.mode);
      std::ranges::move(std::exchange(cells, {}), std::back_inserter(row));
    }
    table.notes.assign(section.notes.begin(), section.notes.end());
    return table;
  }

  std::string heading_;
  Columns columns_;
  std::map<std::string_view, Section> sections_;
};

std::string reading_text(const Cell& cell, const std::optional<Reading>& reading) {
  if (!reading) return std::string(not_measured);
  return cell.is_phase ? number_text(reading->value) : metric_text(cell.name, reading->value);
}

void add_cell(Listing& listing, const Match& match, const Cell& cell) {
  const std::optional<double> change = cell.change_percent();
  const bool is_weak = cell.verdict != Verdict::unmatched && !cell.is_confident();
  listing.add(match,
              {cell.is_phase ? cell.name + " µs" : cell.name, reading_text(cell, cell.before),
               reading_text(cell, cell.after),
               change ? formatted("{:+.1f}%", *change) : std::string(not_measured),
               formatted("{}{}", verdict_name(cell.verdict), is_weak ? " ?" : "")},
              is_weak ? "? No confidence interval: a metric, or fewer than six samples." : "");
}

void append_listings(std::vector<Table>& tables, const Pairing& pairing, std::string_view devices,
                     bool show_all) {
  Listing figures(show_all ? "Figures" : "Changes",
                  {{"figure"}, {"old", right}, {"new", right}, {"change", right}, {"verdict"}});
  Listing statuses("Statuses", {{"old"}, {"new"}, {"message"}});
  Listing only_old("Only in OLD", {{"status"}});
  Listing only_new("Only in NEW", {{"status"}});
  for (const Match& match : pairing.matches) {
    if (match.standing() == Standing::only_new) {
      only_new.add(match, {match.after->status});
    } else if (match.standing() == Standing::only_old) {
      only_old.add(match, {match.before->status});
    } else if (match.before->status != match.after->status || (show_all && !match.after->is_ok())) {
      const StoredResult* failed = match.after->is_ok() ? match.before : match.after;
      statuses.add(match, {match.before->status, match.after->status, failed->message});
    }
    for (const Cell& cell : match.cells) {
      if (show_all || cell.verdict != Verdict::unchanged) add_cell(figures, match, cell);
    }
  }
  only_old.append_to(tables, kind_text(pairing.old_device));
  only_new.append_to(tables, kind_text(pairing.new_device));
  figures.append_to(tables, devices);
  statuses.append_to(tables, devices);
}

/// Counts that are rarely above zero have a column only then.
Table summary_of(const Pairing& pairing, std::string_view devices, double threshold_percent) {
  std::map<std::string_view, Tally> by_allocator;
  for (const Match& match : pairing.matches) {
    by_allocator[match.latest().identity.allocator].add(match);
  }
  Table table;
  table.title = formatted("Summary on {}, with a threshold of {}%", devices, threshold_percent);
  table.columns.push_back({"allocator"});
  for (const auto& entry : by_allocator) table.rows.push_back({std::string(entry.first)});
  table.rows.push_back({"all"});

  const auto add_column = [&](std::string_view heading, auto what, bool always) {
    if (!always && pairing.tally.of(what) == 0) return;
    table.columns.push_back({std::string(heading), right});
    auto row = table.rows.begin();
    for (const auto& entry : by_allocator) row++->push_back(std::to_string(entry.second.of(what)));
    row->push_back(std::to_string(pairing.tally.of(what)));
  };
  for (const Verdict verdict : verdicts) {
    add_column(verdict_name(verdict), verdict, verdict <= Verdict::slower);
  }
  for (const Standing standing : standings) {
    if (standing != Standing::ok) add_column(standing_name(standing), standing, false);
  }
  table.notes.push_back(formatted(
      "Verdicts count the phases and metrics of the cases that are ok in both files: {} of {}.",
      pairing.tally.of(Standing::ok), pairing.matches.size()));
  return table;
}

}  // namespace

std::vector<Table> comparison_tables(const Comparison& comparison, bool show_all) {
  std::vector<Table> tables;
  for (const Pairing& pairing : comparison.pairings) {
    std::string devices = kind_text(pairing.old_device);
    if (pairing.new_device != pairing.old_device)
      devices += ", then " + kind_text(pairing.new_device);
    const auto first = static_cast<std::ptrdiff_t>(tables.size());
    append_listings(tables, pairing, devices, show_all);
    tables.push_back(summary_of(pairing, devices, comparison.threshold_percent));
    if (!pairing.involves_cpu()) continue;
    std::for_each(tables.begin() + first, tables.end(),
                  [](Table& table) { table.notes.emplace_back(cpu_warning); });
  }
  return tables;
}

}  // namespace gpumalloc::driver
