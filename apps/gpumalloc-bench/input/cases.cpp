#include "apps/gpumalloc-bench/input/cases.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "apps/gpumalloc-bench/input/names.hpp"
#include "apps/gpumalloc-bench/input/values.hpp"
#include "apps/gpumalloc-bench/support/errors.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

constexpr std::string_view heap_option = "heap";
constexpr std::uint64_t largest_automatic_heap = std::uint64_t{8} << 30;
constexpr std::uint64_t automatic_cpu_heap = std::uint64_t{256} << 20;

std::uint64_t automatic_heap(const simt::DeviceInfo& device) {
  if (device.executor == simt::Executor::cpu) return automatic_cpu_heap;
  return std::min(largest_automatic_heap, std::bit_floor(device.memory_bytes / 2));
}

std::vector<bench::Value> parse_values(const bench::Option& option, std::string_view list,
                                       std::uint64_t heap_for_auto) {
  if (option.name != heap_option) return parse_axis(option, list);
  std::vector<std::string> items;
  for (const std::string_view item : split(list, ',')) {
    items.push_back(lower_case(item) == "auto" ? bytes_text(heap_for_auto) : std::string(item));
  }
  return parse_axis(option, join(items, ","));
}

/// The items that an axis names, or else the first.
template <class Items>
auto choose(const Axes& axes, const std::string& axis, const Items& items) {
  std::vector<const typename Items::value_type*> chosen;
  std::vector<std::string_view> names(items.size());
  std::ranges::transform(items, names.begin(), &Items::value_type::name);
  const std::string_view list = axes.contains(axis) ? axes.at(axis) : names.at(0);
  for (const std::size_t index : find_names("--" + axis, list, names)) {
    chosen.push_back(&items[index]);
  }
  return chosen;
}

/// Each of `partials` with each of `values`.
std::vector<bench::Params> extend(const std::vector<bench::Params>& partials, std::string_view name,
                                  const std::vector<bench::Value>& values) {
  std::vector<bench::Params> extended;
  for (const bench::Params& partial : partials) {
    for (const bench::Value& value : values) extended.emplace_back(partial).emplace(name, value);
  }
  return extended;
}

}  // namespace

Axes default_comparison() {
  // The built-in heap takes seconds a round from 1 KiB up.
  return {{"mode", "per-thread,per-warp,per-block,async"}, {"size", "16,64,256"}};
}

std::vector<bench::Option> all_options(const bench::Registry& registry) {
  std::vector<bench::Option> options;
  for (const bench::Workload& workload : registry.workloads) {
    for (const bench::Option& option : workload.options) {
      if (std::ranges::count(options, option.name, &bench::Option::name) == 0) {
        options.push_back(option);
      }
    }
  }
  return options;
}

std::vector<const bench::Backend*> find_backends(const bench::Registry& registry,
                                                 std::string_view list) {
  std::vector<std::string_view> names;
  std::vector<std::string_view> floors;
  for (const bench::Backend& backend : registry.backends) {
    names.push_back(backend.info.name);
    if (backend.info.is_floor) floors.push_back(backend.info.name);
  }
  std::vector<const bench::Backend*> backends;
  for (const std::size_t index : find_names("--allocator", list, names, floors)) {
    backends.push_back(&registry.backends[index]);
  }
  return backends;
}

Grid::Grid(const bench::Registry& registry, Axes axes)
    : axes_(std::move(axes)),
      workloads_(choose(axes_, "workload", registry.workloads)),
      modes_(choose(axes_, "mode", bench::modes)) {
  for (const bench::Backend& backend : registry.backends) {
    if (backend.info.is_floor) floor_ = &backend;
    if (backend.in_default_set) backends_.push_back(&backend);
  }
  if (axes_.contains("allocator")) backends_ = find_backends(registry, axes_.at("allocator"));
  std::erase(backends_, floor_);

  for (const bench::Option& any : all_options(registry)) {
    if (!axes_.contains(any.name)) continue;
    bool used = false;
    for (const bench::Workload* workload : workloads_) {
      const auto own = std::ranges::find(workload->options, any.name, &bench::Option::name);
      if (own == workload->options.end()) continue;
      check_values(*own);
      used = true;
    }
    if (used) continue;
    check_values(any);
    unused_flags_.push_back(flag_of(any));
  }
}

std::vector<bench::Case> Grid::cases(const simt::DeviceInfo& device, std::uint64_t seed) const {
  check_count(device);
  std::vector<bench::Case> all;
  for (const bench::Workload* workload : workloads_) {
    const std::vector<bench::Case> group = contenders(*workload);
    if (group.empty()) continue;
    std::vector<bench::Params> settings{bench::Params{{"seed", seed}}};
    for (const bench::Option& option : workload->options) {
      settings = extend(settings, option.name, values_of(option, device));
    }
    for (const bench::Params& params : settings) {
      for (const bench::Case& contender : group) all.emplace_back(contender).params = params;
    }
  }
  return all;
}

std::vector<bench::Value> Grid::values_of(const bench::Option& option,
                                          const simt::DeviceInfo& device) const {
  std::string_view list =
      device.executor == simt::Executor::gpu ? option.gpu_default : option.cpu_default;
  if (const auto given = axes_.find(option.name); given != axes_.end()) list = given->second;
  std::vector<bench::Value> values = parse_values(option, list, automatic_heap(device));

  if (option.name == heap_option) {
    const std::uint64_t largest = std::get<std::uint64_t>(std::ranges::max(values));
    if (largest > device.memory_bytes) {
      throw UsageError(flag_of(option), formatted("{} is beyond the device, which has {}MiB",
                                                  bytes_text(largest), device.memory_bytes >> 20U));
    }
  }
  return values;
}

/// The cases that run for each setting of the workload's options, as yet without params.
std::vector<bench::Case> Grid::contenders(const bench::Workload& workload) const {
  std::vector<bench::Case> group;
  if (floor_ != nullptr && workload.has_floor) {
    group.push_back({floor_, &workload, &bench::modes.front(), {}});
  }
  for (const bench::Backend* backend : backends_) {
    for (const bench::Mode* mode : modes_) group.push_back({backend, &workload, mode, {}});
  }
  return group;
}

void Grid::check_values(const bench::Option& option) const {
  parse_values(option, axes_.find(option.name)->second, option.least);
}

void Grid::check_count(const simt::DeviceInfo& device) const {
  double total = 0;  // A product of axes can overflow any integer.
  for (const bench::Workload* workload : workloads_) {
    auto count = static_cast<double>(contenders(*workload).size());
    for (const bench::Option& option : workload->options) {
      count *= static_cast<double>(values_of(option, device).size());
    }
    total += count;
  }
  if (total == 0) throw UsageError("--allocator", "names nothing that runs in these workloads");
  if (total <= most_cases) return;

  std::vector<std::string> flags;
  for (const auto& axis : axes_) flags.push_back("--" + axis.first);
  throw UsageError(
      join(flags, ", "),
      formatted("these make {:.15g} cases, floors included; the most is {}", total, most_cases));
}

std::string case_arguments(const bench::Case& spec) {
  std::string arguments =
      formatted("-a {} -w {} -m {}", spec.backend->info.name, spec.workload->name, spec.mode->name);
  for (const bench::Option& option : spec.workload->options) {
    const bench::Value& value = spec.params.find(option.name)->second;
    arguments += formatted(" {} {}", flag_of(option), value_text(value));
  }
  return arguments + formatted(" --seed {}", bench::param(spec.params, "seed"));
}

}  // namespace gpumalloc::driver
