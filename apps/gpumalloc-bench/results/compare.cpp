#include "apps/gpumalloc-bench/results/compare.hpp"

#include <cmath>
#include <set>
#include <unordered_map>
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

/// One of the two files, and where its results go.
struct Side {
  std::string_view name;
  const ResultFile& file;
  const Result* Match::* result_slot;
  std::optional<Reading> Figure::* reading_slot;
  std::map<DeviceKind, std::vector<const Result*>> by_device;
  std::size_t repeats = 0;

  void add_results(std::vector<Match>& matches,
                   std::unordered_map<std::string, std::size_t>& places, const DeviceKind& device) {
    if (!by_device.contains(device)) return;
    for (const Result* result : by_device.at(device)) {
      const auto [place, is_new] = places.try_emplace(result->identity(), matches.size());
      if (is_new) matches.emplace_back();
      const Result*& held = matches[place->second].*result_slot;
      if (held != nullptr) ++repeats;
      if (held == nullptr || held->profiled || !result->profiled) held = result;
    }
  }

  void add_readings(Match& match) const {
    const auto add = [&](std::string_view figure_name, const bench::Metric* metric,
                         const Reading& reading) {
      auto figure = std::ranges::find_if(match.figures, [&](const Figure& each) {
        return each.name == figure_name && (each.metric == nullptr) == (metric == nullptr);
      });
      if (figure == match.figures.end())
        figure = match.figures.insert(figure, {figure_name, metric});
      (*figure).*reading_slot = reading;
    };
    const Result& result = *(match.*result_slot);
    for (const Phase& phase : result.phases) {
      if (phase.is_drain()) continue;
      bench::Interval range{phase.median_us, phase.median_us};
      if (!phase.samples_us.empty())
        range = {std::ranges::min(phase.samples_us), std::ranges::max(phase.samples_us)};
      add(phase.name, nullptr,
          {phase.median_us, phase.ci95_us.value_or(range), phase.ci95_us.has_value()});
    }
    for (const auto& [metric_name, value] : result.metrics) {
      const Metric* metric = find_named(file.metrics, metric_name);
      if (metric != nullptr && metric->better != bench::Better::neither)
        add(metric_name, metric, {value, {value, value}});
    }
  }

  [[nodiscard]] std::string devices() const {
    std::vector<std::string> names;
    names.reserve(by_device.size());
    for (const auto& group : by_device) names.push_back(group.first.text());
    return join(names, " and ");
  }

  void warn(std::vector<std::string>& warnings) const {
    if (file.results.empty()) warnings.push_back(fmt::format("{} has no results", name));
    if (file.stopped_early()) {
      warnings.push_back(fmt::format("{} stopped early, so some of its cases never ran", name));
    }
    if (repeats > 0) {
      warnings.push_back(
          fmt::format("{} has a case more than once: the last result counts, which leaves out {}",
                      name, repeats));
    }
  }
};

Verdict verdict_on(const Figure& figure, double threshold_percent) {
  if (!figure.before || !figure.after) return Verdict::unmatched;
  const Reading& before = *figure.before;
  const Reading& after = *figure.after;
  const bool rose = after.value > before.value;
  const bool apart =
      rose ? after.interval.low > before.interval.high : after.interval.high < before.interval.low;
  if (!apart || std::abs(after.value - before.value) * 100 <= threshold_percent * before.value)
    return Verdict::unchanged;
  const bench::Metric* metric = figure.metric;
  const bool improved = rose == (metric != nullptr && metric->better == bench::Better::higher);
  if (metric == nullptr || metric->is_time()) return improved ? Verdict::faster : Verdict::slower;
  return improved ? Verdict::better : Verdict::worse;
}

void pair_devices(const Side& before, const Side& after, Comparison& comparison) {
  std::set<DeviceKind> kinds;
  for (const Side* side : {&before, &after}) {
    for (const auto& group : side->by_device) kinds.insert(group.first);
  }
  const std::size_t fewest = std::min(before.by_device.size(), after.by_device.size());
  const bool one_each = before.by_device.size() == 1 && after.by_device.size() == 1;
  if (fewest > 0 && kinds.size() > fewest) {
    comparison.warnings.push_back(fmt::format(
        "the devices differ: OLD is from {}, and NEW from {}; {}", before.devices(),
        after.devices(),
        one_each ? "a change may be the device's" : "each is compared only with its own kind"));
  }
  if (one_each) {
    comparison.pairings.push_back(
        {before.by_device.begin()->first, after.by_device.begin()->first});
    return;
  }
  for (const DeviceKind& kind : kinds) comparison.pairings.push_back({kind, kind});
}

/// Reasons for a change that the tables do not show.
void find_conditions(const Match& match, const Device& was_on, const Device& is_on,
                     std::set<std::string>& found) {
  const auto differ = [&](std::string_view what, std::string_view was, std::string_view is) {
    if (was == is || was.empty() || is.empty()) return;
    found.insert(fmt::format("the {} differs: {} in OLD, and {} in NEW", what, was, is));
  };
  differ("driver", was_on.driver, is_on.driver);
  differ("toolkit", was_on.toolkit, is_on.toolkit);
  differ("revision of " + match.after->allocator, match.before->revision(),
         match.after->revision());
  if (match.before->profiled || match.after->profiled) {
    found.insert("some cases ran with --profile, whose times include a profiler's");
  }
}

}  // namespace

std::optional<double> Figure::change_percent() const {
  if (!before || !after) return std::nullopt;
  if (after->value == before->value) return 0;
  const double percent = (after->value - before->value) * 100 / before->value;
  return std::isfinite(percent) ? std::optional(percent) : std::nullopt;
}

Standing Match::standing() const {
  if (before == nullptr) return Standing::only_new;
  if (after == nullptr) return Standing::only_old;
  if (before->is_ok()) return after->is_ok() ? Standing::ok : Standing::no_longer_ok;
  return after->is_ok() ? Standing::now_ok : Standing::never_ok;
}

void Tally::add(const Match& match) {
  ++(*this)[name_of(match.standing())];
  for (const Figure& figure : match.figures) ++(*this)[name_of(figure.verdict)];
}

Comparison compare(const ResultFile& before, const ResultFile& after, double threshold_percent) {
  Side old_side{"OLD", before, &Match::before, &Figure::before};
  Side new_side{"NEW", after, &Match::after, &Figure::after};
  for (Side* side : {&old_side, &new_side}) {
    for (const Result& result : side->file.results)
      side->by_device[side->file.run_of(result).kind()].push_back(&result);
  }
  Comparison comparison{threshold_percent};
  pair_devices(old_side, new_side, comparison);

  std::set<std::string> conditions;
  bool any_match = false;
  for (Pairing& pairing : comparison.pairings) {
    std::unordered_map<std::string, std::size_t> places;
    new_side.add_results(pairing.matches, places, pairing.new_device);
    old_side.add_results(pairing.matches, places, pairing.old_device);
    for (Match& match : pairing.matches) {
      if (match.standing() == Standing::ok) {
        new_side.add_readings(match);
        old_side.add_readings(match);
      }
      for (Figure& figure : match.figures) figure.verdict = verdict_on(figure, threshold_percent);
      pairing.tally.add(match);
      if (match.before == nullptr || match.after == nullptr) continue;
      any_match = true;
      find_conditions(match, before.run_of(*match.before).device, after.run_of(*match.after).device,
                      conditions);
    }
    for (const char* bad :
         {name_of(Verdict::slower), name_of(Verdict::worse), name_of(Standing::no_longer_ok)}) {
      if (pairing.tally.of(bad) > 0) comparison.has_regression = true;
    }
  }
  old_side.warn(comparison.warnings);
  new_side.warn(comparison.warnings);
  comparison.warnings.insert(comparison.warnings.end(), conditions.begin(), conditions.end());
  if (!any_match)
    comparison.warnings.emplace_back("no case is in both files, so nothing was compared");
  return comparison;
}

}  // namespace gpumalloc::driver
