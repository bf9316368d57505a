#include "apps/gpumalloc-bench/output/result_tables.hpp"

#include <cmath>
#include <unordered_set>
#include "apps/gpumalloc-bench/results/advice.hpp"
#include "apps/gpumalloc-bench/results/standings.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

/// Those that some of the results have, with their headings for labels.
std::vector<bench::Metric> figures_of(const ResultFile& file, const Section& section) {
  using bench::Unit;
  std::vector<bench::Metric> figures;
  std::size_t in_rounds = 0;
  std::unordered_set<std::string_view> measured;
  for (const Result* result : section.results) {
    for (const auto& [name, value] : result->metrics) measured.insert(name);
    for (const Phase& phase : result->phases) {
      if (!section.is_of_gpu || find_named(figures, phase.name) != nullptr) continue;
      figures.push_back({phase.name, Unit::us, phase.name + " µs"});
      in_rounds += phase.is_drain() ? 0 : 1;
    }
  }
  if (in_rounds > 1) figures.push_back({figure::total, Unit::us, "total µs"});
  for (const Metric& metric : file.metrics) {
    if (metric.headline && measured.contains(metric.name) && section.shows(metric))
      figures.push_back({metric.name, metric.unit, metric.name, metric.better});
  }
  if (const bench::Metric ratio{figure::floor_ratio, Unit::us, "× floor"}; section.shows(ratio))
    figures.push_back(ratio);
  if (in_rounds > 0) {
    figures.push_back({figure::noise, Unit::share, "noise"});
    figures.push_back({figure::cold, Unit::us, "cold µs"});
  }
  return figures;
}

std::string rival_text(const Standings::Rival& rival, bool by_time, bool is_one_case) {
  std::string text = rival.name + (by_time ? " was not measured" : " has none");
  if (!rival.leads.empty()) {
    const auto [least, most] = std::ranges::minmax(rival.leads);
    // Closer than that, two runs of one allocator may differ.
    const bool is_level = std::abs(rival.mean_lead() - 1) < 0.02;
    text = fmt::format("{} as {} as {}",
                       is_level ? "about" : number_text(rival.mean_lead()) + " times",
                       by_time ? "fast" : "good", rival.name);
    if (number_text(least) != number_text(most))
      text += fmt::format(" (from {} to {})", number_text(least), number_text(most));
  }
  if (rival.failures == 0) return text;
  const std::string where = is_one_case ? "" : " in " + counted(rival.failures, "case");
  return rival.leads.empty() ? fmt::format("{} is not ok{}", rival.name, where)
                             : fmt::format("{}, which is not ok{}", text, where);
}

/// `metric` is null for the time.
std::vector<std::string> summary_of(const Standings& standings, const bench::Metric* metric) {
  if (standings.cases == 0) return {};
  const bool is_one_case = standings.cases == 1;
  std::vector<std::string> lines{
      fmt::format("{} {}{}:", standings.leader,
                  metric != nullptr ? "has the best " + metric->name : "is the fastest",
                  is_one_case ? ""
                              : fmt::format(" in {} of {} cases. By the geometric mean it is",
                                            standings.wins, standings.cases))};
  for (const Standings::Rival& rival : standings.rivals)
    lines.push_back("  " + rival_text(rival, metric == nullptr, is_one_case));
  if (standings.failures != 0)
    lines.push_back(fmt::format("But {} is not ok in {}.", standings.leader,
                                counted(standings.failures, "case")));
  if (!standings.unranked.empty())
    lines.push_back(
        fmt::format("Left out, for never reusing memory: {}.", join(standings.unranked, ", ")));
  return lines;
}

Table table_of(const ResultFile& file, const Section& section, const InputVersions& versions) {
  Table table{section.title};
  CaseColumns cases(table, section.results, section.params(), versions);
  cases.add_columns(std::array{Table::Column{"status"}});
  const std::vector<bench::Metric> figures = figures_of(file, section);
  for (const bench::Metric& figure : figures)
    table.columns.push_back({figure.label, Table::Align::right});

  // A workload without rounds is ranked by its first metric that can be better or worse.
  const bench::Metric time{figure::total, bench::Unit::us};
  const bool by_time = section.shows(time);
  const auto deciding = std::ranges::find_if(
      figures, [](const bench::Metric& each) { return each.better != bench::Better::neither; });
  const bench::Metric* metric = by_time || deciding == figures.end() ? nullptr : &*deciding;
  const Standings standings(section.results, by_time ? &time : metric);
  table.summary = summary_of(standings, metric);
  if (!section.is_of_gpu) {
    table.notes.push_back(fmt::format("{} They are in the JSON and the CSV alone.", cpu_warning));
    table.notes.emplace_back("For speed, docs/measured.md has figures from an H100.");
  }

  std::map<std::string_view, std::size_t> footnote_numbers;
  std::vector<std::string> footnotes;
  for (const Result* result : standings.order) {
    Row row{result->status};
    if (!result->message.empty()) {
      const auto [entry, is_new] =
          footnote_numbers.try_emplace(result->message, footnotes.size() + 1);
      if (is_new) footnotes.push_back(fmt::format("[{}] {}", entry->second, result->message));
      row.back() += fmt::format(" [{}]", entry->second);
    }
    for (const bench::Metric& figure : figures)
      row.push_back(metric_text(figure, result->figure(figure.name)));
    cases.add_row(*result, result->fallback > 0U, std::move(row));
  }
  table.notes.insert(table.notes.end(), footnotes.begin(), footnotes.end());
  return table;
}

}  // namespace

std::vector<Table> result_tables(const ResultFile& file) {
  const InputVersions versions = versions_in({&file, 1});
  const auto subject = [](const Result& result) {
    return is_of_program(result) ? program_subject(result) : result.workload;
  };
  std::vector<Table> tables;
  for (const Section& section : sections_of(file, subject)) {
    if (is_of_program(*section.results.front())) {
      std::ranges::move(program_tables(section), std::back_inserter(tables));
    } else {
      tables.push_back(table_of(file, section, versions));
    }
  }
  return tables;
}

}  // namespace gpumalloc::driver
