#include "apps/gpumalloc-bench/results/compare.hpp"

#include <cmath>
#include <set>
#include <span>
#include <unordered_map>
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

/// A time that was taken once can easily be this far off.
constexpr double share_without_interval = 0.2;

using Repeats = std::vector<const Result*>;

/// Leaves those that say most: measurements before profiles, anything before a lack of memory, and
/// the last revision of an outside allocator.
Repeats& keep_telling(Repeats& repeats) {
  const auto rank = [](const Result* result) {
    return std::pair(result->status == status::out_of_memory, result->profiled);
  };
  const auto best = rank(std::ranges::min(repeats, {}, rank));
  std::erase_if(repeats, [&](const Result* result) { return rank(result) != best; });
  const std::string_view revision = repeats.back()->revision();
  std::erase_if(repeats, [&](const Result* result) { return result->revision() != revision; });
  return repeats;
}

/// One figure of a case, from every result that has it.
class Evidence {
 public:
  void add(const Reading& own, std::span<const double> by_process) {
    readings_.push_back(own);
    if (by_process.empty()) by_process = {&own.value, 1};
    by_process_.insert(by_process_.end(), by_process.begin(), by_process.end());
  }

  [[nodiscard]] Reading reading() const {
    if (readings_.size() == 1) return readings_.front();
    const bench::Summary pooled = bench::summarize_repeats(by_process_);
    // The processes of one run have more in common than those of two, so no run's figure is left
    // out.
    const auto [lowest, highest] = std::ranges::minmax(readings_, {}, &Reading::value);
    const bench::Interval interval = pooled.ci95.value_or(bench::Interval{});
    return {pooled.median,
            {std::min(interval.low, lowest.value), std::max(interval.high, highest.value)},
            true};
  }

 private:
  std::vector<Reading> readings_;
  std::vector<double> by_process_;
};

Reading reading_of(double value, std::optional<bench::Interval> ci95, bool is_time,
                   std::span<const double> samples = {}) {
  const double doubt = is_time ? value * share_without_interval : 0;
  bench::Interval guess{value - doubt, value + doubt};
  for (const double sample : samples)
    guess = {std::min(guess.low, sample), std::max(guess.high, sample)};
  return {value, ci95.value_or(guess), ci95.has_value()};
}

/// `side` is where the readings of these repeats go.
void add_readings(Match& match, std::optional<Reading> Figure::* side, const ResultFile& file,
                  const Repeats& repeats) {
  std::map<std::size_t, Evidence> evidence;  // By figure.
  const auto of = [&](std::string_view name, const bench::Metric* metric) -> Evidence& {
    auto figure = std::ranges::find_if(match.figures, [&](const Figure& each) {
      return each.name == name && (each.metric == nullptr) == (metric == nullptr);
    });
    if (figure == match.figures.end()) figure = match.figures.insert(figure, {name, metric});
    return evidence[static_cast<std::size_t>(figure - match.figures.begin())];
  };
  for (const Result* result : repeats) {
    if (!result->is_ok()) continue;
    for (const Phase& phase : result->phases) {
      if (phase.is_drain()) continue;
      const Reading own = reading_of(phase.median_us, phase.ci95_us, true, phase.samples_us);
      of(phase.name, nullptr).add(own, phase.process_us);
    }
    for (const auto& [name, value] : result->metrics) {
      const Metric* metric = find_named(file.metrics, name);
      if (metric == nullptr || metric->better == bench::Better::neither) continue;
      const auto found = result->process_metrics.find(name);
      const std::vector values = found != result->process_metrics.end() && !found->second.empty()
                                     ? found->second
                                     : std::vector{value};
      const std::optional ci95 = bench::summarize_repeats(values).ci95;
      of(name, metric).add(reading_of(value, ci95, metric->is_time()), values);
    }
  }
  for (const auto& [index, each] : evidence) match.figures[index].*side = each.reading();
}

void judge(Figure& figure, double threshold_percent, bool involves_cpu) {
  if (!figure.before || !figure.after) return;
  const auto [before, was] = std::pair(figure.before->value, figure.before->interval);
  const auto [after, is] = std::pair(figure.after->value, figure.after->interval);
  const bool rose = after > before;
  const double threshold = threshold_percent / 100 * before;
  const bool is_time = figure.metric == nullptr || figure.metric->is_time();
  const bool improved =
      rose == (figure.metric != nullptr && figure.metric->better == bench::Better::higher);
  figure.is_within_threshold = std::abs(after - before) <= threshold;
  figure.verdict = Verdict::unclear;
  if (figure.is_within_threshold) {
    // Wider intervals would hide a change of three times the threshold.
    if (threshold <= 0 || (was.high - was.low + is.high - is.low) / 2 <= 3 * threshold)
      figure.verdict = Verdict::unchanged;
  } else if (rose ? is.low > was.high : is.high < was.low) {
    if (!is_time) figure.verdict = improved ? Verdict::better : Verdict::worse;
    // The CPU executor's times vary with the host's load, and are no evidence about a GPU.
    if (is_time && !involves_cpu) figure.verdict = improved ? Verdict::faster : Verdict::slower;
  }
}

std::string listed(const std::set<DeviceKind>& kinds) {
  std::vector<std::string> names(kinds.size());
  std::ranges::transform(kinds, names.begin(), &DeviceKind::text);
  return join(names, " and ");
}

void pair_devices(const ResultFile& before, const ResultFile& after, Comparison& comparison) {
  std::array<std::set<DeviceKind>, 2> sides;
  for (const Result& result : before.results) sides[0].insert(before.run_of(result).kind());
  for (const Result& result : after.results) sides[1].insert(after.run_of(result).kind());
  std::set<DeviceKind> kinds = sides[0];
  kinds.insert(sides[1].begin(), sides[1].end());
  const std::size_t fewest = std::min(sides[0].size(), sides[1].size());
  const bool one_each = sides[0].size() == 1 && sides[1].size() == 1;
  if (fewest > 0 && kinds.size() > fewest) {
    comparison.warnings.push_back(fmt::format(
        "the devices differ: OLD is from {}, and NEW from {}; {}", listed(sides[0]),
        listed(sides[1]),
        one_each ? "a change may be the device's" : "each is compared only with its own kind"));
  }
  if (one_each) {
    comparison.pairings.push_back({*sides[0].begin(), *sides[1].begin()});
    return;
  }
  for (const DeviceKind& kind : kinds) comparison.pairings.push_back({kind, kind});
}

/// Reasons for a change that the tables do not show.
void find_conditions(const Match& match, const Run& was_in, const Run& is_in,
                     std::set<std::string>& found) {
  const auto differ = [&](std::string_view what, std::string_view was, std::string_view is) {
    if (was == is || was.empty() || is.empty()) return;
    found.insert(fmt::format("the {} differs: {} in OLD, and {} in NEW", what, was, is));
  };
  differ("driver", was_in.device.driver, is_in.device.driver);
  differ("toolkit", was_in.device.toolkit, is_in.device.toolkit);
  differ("card", was_in.device.uuid, is_in.device.uuid);
  differ("code's architecture", was_in.device.architecture, is_in.device.architecture);
  differ("build type", was_in.build_type, is_in.build_type);
  if (!match.before->disturbances.empty() || !match.after->disturbances.empty()) {
    found.insert("some cases ran on a GPU that was throttled or shared; see their messages");
  }
  for (const auto& [result, run] :
       {std::pair(match.before, &was_in), std::pair(match.after, &is_in)}) {
    if (run->executor == simt::Executor::gpu && !result->phases.empty() &&
        result->phases.front().process_us.empty()) {
      found.insert("some cases ran in one process, so their intervals do not cover a rerun");
    }
  }
  differ("revision of " + match.after->allocator, match.before->revision(),
         match.after->revision());
  if (match.before->profiled || match.after->profiled) {
    found.insert("some cases ran with --profile, whose times include a profiler's");
  }
}

/// What is wrong with a case, if anything is. It follows a number of cases.
std::string fault_of(const Match& match, bool strict) {
  if (match.after == nullptr) return strict ? "missing from NEW" : "";
  if (match.standing() == Standing::no_longer_ok) return "no longer ok";
  const bool failed_before = match.before != nullptr && is_failure(match.before->status) &&
                             match.before->status != status::out_of_memory;
  if (is_failure(match.after->status) && !failed_before)
    return (match.before != nullptr ? "now " : "new, and ") + match.after->status;
  const auto has = [&](Verdict verdict) {
    return std::ranges::count(match.figures, verdict, &Figure::verdict) > 0;
  };
  if (has(Verdict::slower)) return "slower";
  if (has(Verdict::faster) && match.after->is_floor()) return "faster";
  return has(Verdict::worse) ? "worse" : "";
}

void match_cases(const ResultFile& before, const ResultFile& after, Pairing& pairing,
                 double threshold_percent) {
  std::unordered_map<std::string, std::size_t> places;
  std::vector<std::array<Repeats, 2>> cases;  // The new repeats, and the old.
  for (const auto& [side, file, device] :
       {std::tuple(0U, &after, pairing.new_device), std::tuple(1U, &before, pairing.old_device)}) {
    for (const Result& result : file->results) {
      if (file->run_of(result).kind() != device) continue;
      const auto [place, is_new] = places.try_emplace(result.identity(), cases.size());
      if (is_new) cases.emplace_back();
      cases[place->second].at(side).push_back(&result);
    }
  }
  const auto badness = [](const Result* result) {
    return std::pair(is_failure(result->status), !result->is_ok());
  };
  for (auto& [new_repeats, old_repeats] : cases) {
    Match& match = pairing.matches.emplace_back();
    if (!old_repeats.empty())
      match.before = std::ranges::min(keep_telling(old_repeats), {}, badness);
    if (!new_repeats.empty())
      match.after = std::ranges::max(keep_telling(new_repeats), {}, badness);
    if (match.standing() == Standing::ok) {
      add_readings(match, &Figure::after, after, new_repeats);
      add_readings(match, &Figure::before, before, old_repeats);
    }
    for (Figure& figure : match.figures) judge(figure, threshold_percent, pairing.involves_cpu());
    pairing.tally.add(match);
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
  for (const Figure& figure : match.figures) {
    ++(*this)[name_of(figure.verdict)];
    if (figure.metric != nullptr || match.latest().is_floor() || !figure.before || !figure.after)
      continue;
    if (figure.before->value <= 0 || figure.after->value <= 0) continue;
    log_sum_ += std::log(figure.after->value / figure.before->value);
    ++times_;
  }
}

std::optional<double> Tally::time_change_percent() const {
  return times_ > 0 ? std::optional(100 * std::expm1(log_sum_ / static_cast<double>(times_)))
                    : std::nullopt;
}

Comparison compare(const ResultFile& before, const ResultFile& after, double threshold_percent,
                   bool strict) {
  Comparison comparison{threshold_percent};
  pair_devices(before, after, comparison);

  std::set<std::string> conditions;
  std::map<std::string, std::size_t> faults;
  std::size_t moved_floors = 0;
  bool any_match = false;
  for (Pairing& pairing : comparison.pairings) {
    match_cases(before, after, pairing, threshold_percent);
    for (const Match& match : pairing.matches) {
      const bool is_floor = match.latest().is_floor();
      if (const std::string fault = fault_of(match, strict); !fault.empty())
        ++(is_floor && match.after != nullptr ? moved_floors : faults[fault]);
      if (match.before == nullptr || match.after == nullptr) continue;
      any_match = any_match || !is_floor;
      find_conditions(match, before.run_of(*match.before), after.run_of(*match.after), conditions);
    }
  }

  if (before.stopped_early())
    conditions.emplace("OLD stopped early, so some of its cases never ran");
  if (moved_floors > 0)
    conditions.insert(
        fmt::format("{} changed, so the machine may have too", counted(moved_floors, "floor")));
  comparison.warnings.insert(comparison.warnings.end(), conditions.begin(), conditions.end());
  for (const auto& [fault, count] : faults)
    comparison.failures.push_back(
        fmt::format("{} {} {}", counted(count, "case"), count == 1 ? "is" : "are", fault));
  if (after.stopped_early())
    comparison.failures.emplace_back("NEW stopped early, so some of its cases never ran");
  if (!any_match)
    comparison.failures.emplace_back(
        "no case but a floor is in both OLD and NEW, so nothing was compared");
  return comparison;
}

}  // namespace gpumalloc::driver
