#include "apps/gpumalloc-bench/stored/floors.hpp"

#include <algorithm>
#include <map>
#include <string_view>
#include <tuple>

#include "bench/measurement.hpp"

namespace gpumalloc::driver {
namespace {

using Names = std::vector<std::string_view>;

/// The floors that have one set of params, by device, workload and the params' values.
using Family = std::map<std::tuple<DeviceKind, std::string_view, Names>, std::size_t>;

Names param_names(const StoredResult& result) {
  Names names;
  for (const auto& param : result.identity.params) names.emplace_back(param.first);
  return names;
}

/// None if a floor with these params cannot be the result's.
std::optional<Family::key_type> key_among(const Names& names, const StoredResults& stored,
                                          const StoredResult& result) {
  const auto& params = result.identity.params;
  Names values;
  for (const std::string_view name : names) {
    const auto own = params.find(name);
    // The floor of a service case has the whole device.
    if (own == params.end() || (name == "app-sms" && params.contains("launch")))
      return std::nullopt;
    values.emplace_back(own->second);
  }
  return Family::key_type{stored.device_of(result), result.identity.workload, values};
}

}  // namespace

bool is_floor(const StoredResult& result) { return result.identity.allocator == "floor"; }

std::vector<std::optional<std::size_t>> find_floors(const StoredResults& stored) {
  std::map<Names, Family> families;
  const auto enter = [&](std::size_t index) {
    const StoredResult& result = stored.results[index];
    if (!is_floor(result)) return;
    const Names names = param_names(result);
    if (const auto key = key_among(names, stored, result)) families[names][*key] = index;
  };
  for (std::size_t index = stored.results.size(); index-- > 0;) enter(index);

  std::vector<std::optional<std::size_t>> floors(stored.results.size());
  for (std::size_t index = 0; index < floors.size(); ++index) {
    enter(index);
    std::size_t most_shared = 0;
    for (const auto& [names, family] : families) {
      if (names.size() < most_shared) continue;
      const auto key = key_among(names, stored, stored.results[index]);
      const auto found = key ? family.find(*key) : family.end();
      if (found == family.end()) continue;
      floors[index] = found->second;
      most_shared = names.size();
    }
  }
  return floors;
}

void rebase_ratios(StoredResult& result, const StoredResult& floor) {
  if (!result.is_ok() || !floor.is_ok() || result.is_profiled() || floor.is_profiled()) return;
  for (StoredPhase& phase : result.phases) {
    if (phase.name == bench::drain_phase) continue;
    const auto same = std::ranges::find(floor.phases, phase.name, &StoredPhase::name);
    if (same != floor.phases.end() && same->median_us > 0) {
      phase.new_floor_ratio = phase.median_us / same->median_us;
    }
  }
}

}  // namespace gpumalloc::driver
