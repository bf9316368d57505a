#include "workloads/capacity/kernels.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <vector>

#include "workloads/live_blocks.hpp"

namespace gpumalloc::workloads {
namespace {

struct Fill {
  std::string phase;
  std::string metric;
  bench::Sizes sizes;
};

void remark_on_a_fall(bench::Rounds& rounds, const std::string& metric) {
  constexpr double noticeable = 0.01;
  const std::vector<double>& by_cycle = rounds.measurement().series.at(metric);
  const auto worst = std::ranges::min_element(by_cycle);
  if (by_cycle.front() - *worst < noticeable) return;
  rounds.add_caveat(fmt::format("{} fell from {:.1f}% in cycle 1 to {:.1f}% in cycle {}", metric,
                                100 * by_cycle.front(), 100 * *worst,
                                worst - by_cycle.begin() + 1));
}

void run_capacity(bench::Trial& trial) {
  bench::Rounds& rounds = trial.rounds();
  const std::vector<Fill> fills{
      {"fill", "utilization", trial.sizes()},
      {"refill", "refill_utilization", {trial.params().at("refill-size"), trial.param("seed")}}};
  LiveBlocks held(trial);
  rounds.next();
  for (std::uint64_t left = trial.param("cycles"); left > 0; --left) {
    for (const auto& [phase, metric, sizes] : fills) {
      held.grow(phase, sizes);
      held.check();
      std::vector<double>& by_cycle = rounds.measurement().series[metric];
      by_cycle.push_back(held.utilization());
      rounds.set_metric(metric, std::ranges::min(by_cycle));
      held.clear();
      trial.settle();
    }
    held.end_round();
  }
  for (const Fill& fill : fills) remark_on_a_fall(rounds, fill.metric);
}

}  // namespace

bench::Workload Capacity::describe() {
  using bench::OptionKind;
  return {.name = "capacity",
          .description = "how much of the heap can be had, and had again with another size",
          .options = filling_options(
              "256",
              {{"refill-size", 0, OptionKind::sizes, "Bytes per thread in each cycle's second fill",
                "1050", "1050", 0, bench::tebibyte},
               {"cycles", 0, OptionKind::count, "Times that the heap is filled and refilled", "1",
                "1", 1, 1U << 20}}),
          .run = &run_capacity,
          .metrics = {{"utilization", bench::Unit::share, "share of the heap held",
                       bench::Better::higher, true},
                      {"refill_utilization", bench::Unit::share,
                       "share of the heap held after a refill", bench::Better::higher, true}},
          .expects_nulls = true};
}

}  // namespace gpumalloc::workloads
