#include "apps/gpumalloc-bench/results/standings.hpp"

#include <cmath>
#include <limits>
#include <set>

namespace gpumalloc::driver {
namespace {

constexpr double unscored = std::numeric_limits<double>::infinity();

struct Entrant {
  std::string name;
  double cost;                     ///< Lower is better.
  const Result* result = nullptr;  ///< The prefix sum has none.

  [[nodiscard]] bool has_failed() const { return result != nullptr && !result->is_ok(); }
};

using Contest = std::vector<Entrant>;

double cost_of(const Result& result, const bench::Metric* figure) {
  if (figure == nullptr || !result.is_ok() || result.profiled) return unscored;
  const double value = result.figure(figure->name).value_or(0);
  if (value <= 0) return unscored;
  return figure->better == bench::Better::higher ? 1 / value : value;
}

/// The workload `output` times one for each of its phases.
double prefix_sum_us(const Result& result) {
  if (result.workload != "output" || result.profiled) return unscored;
  double total = 0;
  for (const Phase& phase : result.phases) {
    if (!phase.is_drain())
      total += result.figure("prefix_sum_" + phase.name + "_us").value_or(unscored);
  }
  return total > 0 ? total : unscored;
}

std::vector<Contest> cases_of(std::span<const Result* const> results, const bench::Metric* figure) {
  std::map<std::string, std::set<std::string_view>> revisions;
  std::set<std::string_view> modes;
  for (const Result* result : results) {
    if (result->is_floor()) continue;
    revisions[strategy_of(*result).value_or(result->allocator)].insert(result->revision());
    modes.insert(result->mode);
  }
  const bool by_mode =
      revisions.size() == 1 && revisions.begin()->second.size() == 1 && modes.size() > 1;
  std::vector<Contest> cases;
  std::map<std::pair<std::string, std::map<std::string, std::string>>, std::size_t> places;
  for (const Result* result : results) {
    const std::optional<std::string> strategy = strategy_of(*result);
    std::string name = strategy.value_or(result->allocator);
    if (revisions[name].size() > 1) name.append(" ").append(result->revision());
    std::pair key(result->is_floor() ? "floor" : result->mode, result->sorted_params());
    for (const char* param : strategy_params) {
      if (strategy) key.second.erase(param);
    }
    // A service's modes have params of their own, but share their floor with the direct ones.
    if (by_mode && result->floor) key = {std::to_string(*result->floor), {}};
    const auto [place, is_new] = places.try_emplace(std::move(key), cases.size());
    if (is_new) cases.emplace_back();
    cases[place->second].push_back(
        {by_mode ? result->mode : name, cost_of(*result, figure), result});
  }
  for (Contest& each : cases) std::ranges::stable_sort(each, {}, &Entrant::cost);
  return cases;
}

/// Takes out the floor, and what never reuses memory unless all are like that. Adds the fastest of
/// the prefix sums, which is the one to beat.
void choose_contenders(Contest& contest, bool by_time, std::vector<std::string>& unranked) {
  double prefix_sum = unscored;
  bool any_reuses = false;
  for (const Entrant& entrant : contest) {
    if (by_time) prefix_sum = std::min(prefix_sum, prefix_sum_us(*entrant.result));
    any_reuses = any_reuses || entrant.result->reuses_memory();
  }
  std::erase_if(contest, [&](const Entrant& entrant) {
    if (entrant.result->reuses_memory() || !any_reuses) return entrant.result->is_floor();
    if (std::ranges::count(unranked, entrant.name) == 0) unranked.push_back(entrant.name);
    return true;
  });
  if (prefix_sum == unscored) return;
  contest.insert(std::ranges::upper_bound(contest, prefix_sum, {}, &Entrant::cost),
                 {"the prefix sum", prefix_sum});
}

std::vector<Standings::Rival> rivals_of(const std::string& leader,
                                        const std::vector<Contest>& cases) {
  std::vector<Standings::Rival> rivals;
  for (const Contest& each : cases) {
    const auto own = std::ranges::find(each, leader, &Entrant::name);
    if (own == each.end() || own->cost == unscored) continue;
    for (const Entrant& other : each) {
      if (other.name == leader) continue;
      Standings::Rival* rival = find_named(rivals, other.name);
      if (rival == nullptr) rival = &rivals.emplace_back(Standings::Rival{other.name});
      if (other.cost != unscored) rival->leads.push_back(other.cost / own->cost);
      if (other.has_failed()) ++rival->failures;
    }
  }
  std::ranges::stable_sort(rivals, {}, &Standings::Rival::mean_lead);
  return rivals;
}

}  // namespace

std::optional<std::string> strategy_of(const Result& result) {
  if (result.workload != "staging") return std::nullopt;
  const std::optional<std::string> name = result.param(strategy_params[0]);
  const std::optional<std::string> lines = result.param(strategy_params[1]);
  return name && lines ? *name + " of " + *lines + (lines == "1" ? " line" : " lines") : name;
}

double Standings::Rival::mean_lead() const {
  double logs = 0;
  for (const double lead : leads) logs += std::log(lead);
  return leads.empty() ? unscored : std::exp(logs / static_cast<double>(leads.size()));
}

Standings::Standings(std::span<const Result* const> results, const bench::Metric* figure) {
  std::vector<Contest> contests = cases_of(results, figure);
  std::map<std::string, std::size_t> wins_of;
  std::map<std::string, std::size_t> failures_of;
  for (Contest& each : contests) {
    for (const Entrant& entrant : each) order.push_back(entrant.result);
    choose_contenders(each, figure != nullptr && figure->name == figure::total, unranked);
    const auto is_another = [&](const Entrant& entrant) {
      return entrant.name != each.front().name;
    };
    if (std::ranges::none_of(each, is_another) || each.front().cost == unscored) continue;
    ++cases;
    ++wins_of[each.front().name];
    for (const Entrant& entrant : each) failures_of[entrant.name] += entrant.has_failed() ? 1 : 0;
  }
  for (const auto& [name, count] : wins_of) {
    if (count > wins || (count == wins && failures_of[name] < failures))
      std::tie(leader, wins, failures) = std::tuple(name, count, failures_of[name]);
  }
  rivals = rivals_of(leader, contests);
}

}  // namespace gpumalloc::driver
