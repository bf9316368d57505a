#include "apps/gpumalloc-bench/comparison/verdict.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "apps/gpumalloc-bench/report/record.hpp"

namespace gpumalloc::driver {
namespace {

// The other metrics describe the case, follow from a phase, or are one extreme, which no two runs
// share.
bool is_latency(std::string_view metric) {
  return metric.ends_with("_p50_ns") || metric.ends_with("_p99_ns");
}

bool is_better_high(std::string_view metric) {
  return metric.ends_with("utilization") || metric == "largest_block" || metric == "hit_rate";
}

Reading reading_of(const StoredPhase& phase) {
  const bench::Interval point{phase.median_us, phase.median_us};
  return {phase.median_us, phase.ci95_us.value_or(phase.range_us.value_or(point)),
          phase.ci95_us.has_value()};
}

void add_readings(std::vector<Cell>& cells, const StoredResult& result,
                  std::optional<Reading> Cell::* side) {
  const auto add = [&](const std::string& name, bool is_phase, const Reading& reading) {
    auto cell = std::ranges::find_if(
        cells, [&](const Cell& each) { return each.name == name && each.is_phase == is_phase; });
    if (cell == cells.end()) cell = cells.insert(cell, {name, is_phase, {}, {}});
    (*cell).*side = reading;
  };
  for (const StoredPhase& phase : result.phases) {
    if (phase.name != bench::drain_phase) add(phase.name, true, reading_of(phase));
  }
  for (const auto& [name, value] : result.metrics) {
    if (is_latency(name) || is_better_high(name)) add(name, false, {value, {value, value}});
  }
}

Verdict verdict_on(const Cell& cell, double threshold_percent) {
  if (!cell.before || !cell.after) return Verdict::unmatched;
  const Reading& before = *cell.before;
  const Reading& after = *cell.after;
  const bool rose = after.value > before.value;
  const bool apart =
      rose ? after.interval.low > before.interval.high : after.interval.high < before.interval.low;
  if (!apart || std::abs(after.value - before.value) * 100 <= threshold_percent * before.value) {
    return Verdict::unchanged;
  }
  if (cell.is_phase || is_latency(cell.name)) return rose ? Verdict::slower : Verdict::faster;
  return rose ? Verdict::better : Verdict::worse;
}

}  // namespace

std::string_view verdict_name(Verdict verdict) {
  constexpr std::array names{"unchanged", "faster", "slower", "better", "worse", "unmatched"};
  return names.at(static_cast<std::size_t>(verdict));
}

std::optional<double> Cell::change_percent() const {
  if (!before || !after) return std::nullopt;
  if (after->value == before->value) return 0;
  const double percent = (after->value - before->value) * 100 / before->value;
  return std::isfinite(percent) ? std::optional(percent) : std::nullopt;
}

bool Cell::is_confident() const {
  return before && after && before->is_confident && after->is_confident;
}

std::vector<Cell> judge(const StoredResult& before, const StoredResult& after,
                        double threshold_percent) {
  std::vector<Cell> cells;
  add_readings(cells, after, &Cell::after);
  add_readings(cells, before, &Cell::before);
  for (Cell& cell : cells) cell.verdict = verdict_on(cell, threshold_percent);
  return cells;
}

}  // namespace gpumalloc::driver
