#include "apps/gpumalloc-bench/cases/grid.hpp"

#include <algorithm>
#include <cstdlib>
#include <set>
#include <tuple>
#include <utility>

#include "apps/gpumalloc-bench/axes/file_axes.hpp"
#include "apps/gpumalloc-bench/axes/values.hpp"
#include "apps/gpumalloc-bench/support/errors.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"
#include "bench/placement.hpp"

namespace gpumalloc::driver {
namespace {

/// Each of `partials` with each of `values`.
std::vector<bench::Params> extend(const std::vector<bench::Params>& partials, std::string_view name,
                                  const std::vector<bench::Value>& values) {
  std::vector<bench::Params> extended;
  for (const bench::Params& partial : partials) {
    for (const bench::Value& value : values) extended.emplace_back(partial).emplace(name, value);
  }
  return extended;
}

double mean_bins(const std::vector<bench::Value>& values) {
  std::size_t bins = 0;
  for (const bench::Value& value : values) {
    if (const auto* histogram = std::get_if<bench::SizeHistogram>(&value))
      bins += histogram->bins.size();
  }
  return static_cast<double>(bins) / static_cast<double>(values.size());
}

void drop_idle_options(const bench::Workload& workload, bench::Params& params) {
  for (const bench::Option& option : workload.options) {
    const auto& [other, word] = option.only_with;
    if (!other.empty() && bench::param<std::string>(params, std::string(other)) != word) {
      params.erase(std::string(option.name));
    }
  }
}

bool environment_serialises_kernels() {
  const auto number = [](const char* name) {
    const char* text = std::getenv(name);
    return text != nullptr ? std::strtol(text, nullptr, 10) : 0;
  };
  return number("CUDA_LAUNCH_BLOCKING") != 0 || number("CUDA_DEVICE_MAX_CONNECTIONS") == 1;
}

/// Gathers cases without repeats, each behind the floor that it is compared with.
class Lineup {
 public:
  explicit Lineup(const bench::Backend* floor) : floor_(floor) {}

  void add(const bench::Case& spec, const bench::Params& floor_params) {
    if (!seen_.emplace(spec.backend, spec.mode, spec.params).second) return;
    const auto [entry, is_new] = group_of_.try_emplace(floor_params, groups_.size());
    if (is_new) groups_.emplace_back();
    if (is_new && floor_ != nullptr) {
      groups_.back().push_back({floor_, spec.workload, &bench::modes.front(), floor_params});
    }
    if (spec.backend != floor_) groups_[entry->second].push_back(spec);
  }

  void append_to(std::vector<bench::Case>& all) const {
    for (const auto& group : groups_) all.insert(all.end(), group.begin(), group.end());
  }

 private:
  const bench::Backend* floor_;
  std::set<std::tuple<const bench::Backend*, const bench::Mode*, bench::Params>> seen_;
  std::map<bench::Params, std::size_t> group_of_;
  std::vector<std::vector<bench::Case>> groups_;
};

/// The floor has as many threads as the case. For the service it has the whole device, so that the
/// ratio counts the SMs that the servers take.
bench::Params floor_params(const bench::Params& setting, const bench::Case& spec,
                           const simt::DeviceInfo& device) {
  bench::Params params = bench::resolve_placement(setting, bench::Route::direct, device);
  if (spec.mode->route != bench::Route::direct) params.erase("app-sms");
  if (params.erase("blocks-per-sm") > 0) params["threads"] = spec.params.at("threads");
  return params;
}

}  // namespace

Grid::Grid(const bench::Registry& registry, Axes axes, bool profiling)
    : Grid(registry, Choices(registry, std::move(axes)), profiling) {}

Grid::Grid(const bench::Registry& registry, Choices choices, bool profiling)
    : choices_(std::move(choices)), profiling_(profiling), backends_(choices_.backends()) {
  for (const bench::Backend& backend : registry.backends) {
    if (backend.info.is_floor) floor_ = &backend;
  }
}

void Grid::leave_out(const bench::Backend* backend) { std::erase(backends_, backend); }

bool Grid::is_empty() const {
  return std::ranges::all_of(choices_.workloads(), [&](const bench::Workload* workload) {
    return contenders(*workload).empty();
  });
}

std::vector<bench::Case> Grid::cases(const simt::DeviceInfo& device, std::uint64_t seed) const {
  check_count(device);
  const bool together = !profiling_ && !environment_serialises_kernels();
  std::vector<bench::Case> all;
  for (const bench::Workload* workload : choices_.workloads()) {
    const std::vector<bench::Case> group = contenders(*workload);
    if (group.empty()) continue;
    std::vector<bench::Params> settings{bench::Params{{"seed", seed}}};
    for (const bench::Option& option : workload->options) {
      settings = extend(settings, option.name, choices_.values_of(*workload, option, device));
    }
    Lineup lineup(floor_of(*workload));
    for (bench::Params& setting : settings) {
      drop_idle_options(*workload, setting);
      if (workload->limit_params != nullptr) workload->limit_params(setting);
      for (bench::Case spec : group) {
        spec.params = bench::resolve_placement(setting, spec.mode->route, device, together);
        lineup.add(spec, floor_params(setting, spec, device));
      }
    }
    lineup.append_to(all);
  }
  if (profiling_ && all.size() != 1) {
    throw UsageError("--profile", formatted("takes one case, and these options make {}; name one "
                                            "allocator, and one value of each axis",
                                            all.size()));
  }
  return all;
}

const bench::Backend* Grid::floor_of(const bench::Workload& workload) const {
  return workload.has_floor && !profiling_ ? floor_ : nullptr;
}

/// The cases that run for each setting of the workload's options, as yet without params.
std::vector<bench::Case> Grid::contenders(const bench::Workload& workload) const {
  std::vector<bench::Case> group;
  for (const bench::Backend* backend :
       workload.uses_allocator() ? backends_ : std::vector{&bench::no_backend()}) {
    if (backend != floor_) {
      for (const bench::Mode* mode : choices_.modes())
        group.push_back({backend, &workload, mode, {}});
    } else if (workload.has_floor) {
      group.push_back({floor_, &workload, &bench::modes.front(), {}});
    }
  }
  return group;
}

Grid::Count Grid::check_count(const simt::DeviceInfo& device) const {
  double total = 0;  // A product of axes can overflow any integer.
  double total_bins = 0;
  for (const bench::Workload* workload : choices_.workloads()) {
    double settings = 1;
    double splits = 1;
    double bins = 0;
    for (const bench::Option& option : workload->options) {
      const std::vector<bench::Value> values = choices_.values_of(*workload, option, device);
      (only_for_service(option) ? splits : settings) *= static_cast<double>(values.size());
      bins += mean_bins(values);
    }
    double count = floor_of(*workload) != nullptr ? settings : 0;
    for (const bench::Case& spec : contenders(*workload)) {
      if (spec.backend == floor_of(*workload)) continue;
      count += spec.mode->route == bench::Route::direct ? settings : settings * splits;
    }
    total += count;
    total_bins += count * bins;
  }
  if (total <= most_cases && total_bins > most_bins_in_all) {
    throw UsageError(formatted("--{}", histogram_axis),
                     formatted("the records would hold {:.0f} bins in all, and the most is {}; "
                               "merge sizes, or run fewer cases",
                               total_bins, most_bins_in_all));
  }
  if (total == 0) throw UsageError("--allocator", "names nothing that runs in these workloads");
  if (total <= most_cases) {
    return {static_cast<std::size_t>(total), static_cast<std::size_t>(total_bins)};
  }

  std::vector<std::string> flags;
  for (const auto& axis : choices_.axes()) flags.push_back("--" + axis.first);
  throw UsageError(
      join(flags, ", "),
      formatted("these make {:.15g} cases, floors included; the most is {}", total, most_cases));
}

}  // namespace gpumalloc::driver
