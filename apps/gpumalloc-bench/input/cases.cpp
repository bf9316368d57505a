#include "apps/gpumalloc-bench/input/cases.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <set>
#include <tuple>
#include <utility>

#include "apps/gpumalloc-bench/input/file_axes.hpp"
#include "apps/gpumalloc-bench/input/names.hpp"
#include "apps/gpumalloc-bench/input/values.hpp"
#include "apps/gpumalloc-bench/support/errors.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"
#include "bench/placement.hpp"

namespace gpumalloc::driver {
namespace {

constexpr std::string_view heap_option = "heap";
constexpr std::uint64_t largest_automatic_heap = std::uint64_t{8} << 30;
constexpr std::uint64_t automatic_cpu_heap = std::uint64_t{256} << 20;
// Every case, and every record, holds a copy of its histogram.
constexpr double most_bins_in_all = 1e7;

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

const bench::Option* option_of(const bench::Workload& workload, std::string_view name) {
  const auto found = std::ranges::find(workload.options, name, &bench::Option::name);
  return found != workload.options.end() ? &*found : nullptr;
}

bool accepts(const bench::Option* option, std::string_view list) {
  try {
    return option != nullptr && !parse_values(*option, list, option->least).empty();
  } catch (const UsageError&) {
    return false;
  }
}

double mean_bins(const std::vector<bench::Value>& values) {
  std::size_t bins = 0;
  for (const bench::Value& value : values) {
    if (const auto* histogram = std::get_if<bench::SizeHistogram>(&value))
      bins += histogram->bins.size();
  }
  return static_cast<double>(bins) / static_cast<double>(values.size());
}

bool only_for_service(const bench::Option& option) {
  return std::ranges::count(bench::service_options, option.name) > 0;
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

Grid::Grid(const bench::Registry& registry, Axes axes, bool profiling)
    : axes_(std::move(axes)),
      profiling_(profiling),
      workloads_(choose(axes_, "workload", registry.workloads)),
      modes_(choose(axes_, "mode", bench::modes)) {
  for (const bench::Backend& backend : registry.backends) {
    if (backend.info.is_floor) floor_ = &backend;
    if (backend.in_default_set) backends_.push_back(&backend);
  }
  if (axes_.contains("allocator")) backends_ = find_backends(registry, axes_.at("allocator"));

  for (const bench::Option& any : all_options(registry)) {
    if (axes_.contains(any.name)) check_axis(registry, any);
  }
  if (axes_.contains(histogram_axis)) read_histograms();
  if (axes_.contains("allocator") &&
      std::ranges::none_of(workloads_, &bench::Workload::uses_allocator)) {
    notices_.emplace_back("--allocator is ignored: none of these workloads has it");
  }
  check_placement();
}

/// Workloads that share an option's name need not share its limits or its words.
void Grid::check_axis(const bench::Registry& registry, const bench::Option& any) {
  bool used = false;
  for (const bench::Workload* workload : workloads_) {
    const bench::Option* own = option_of(*workload, any.name);
    if (own == nullptr) continue;
    try {
      check_values(*own);
    } catch (const UsageError& error) {
      if (!used) throw;
      throw UsageError(formatted("{} (in {})", error.what(), workload->name));
    }
    used = true;
  }
  if (!used) {
    const auto takes_it = [&](const bench::Workload& each) {
      return accepts(option_of(each, any.name), axes_.find(any.name)->second);
    };
    if (std::ranges::none_of(registry.workloads, takes_it)) check_values(any);
    notices_.push_back(flag_of(any) + " is ignored: none of these workloads has it");
  } else if (only_for_service(any) && !uses_service()) {
    notices_.push_back(flag_of(any) + " is ignored: none of these modes uses the service");
  } else if (is_always_idle(any.name)) {
    notices_.push_back(formatted("{} is ignored: it needs --{} {}", flag_of(any),
                                 any.only_with.option, any.only_with.word));
  }
}

/// Whether no chosen workload will have the word that this option goes with.
bool Grid::is_always_idle(std::string_view name) const {
  return std::ranges::all_of(workloads_, [&](const bench::Workload* workload) {
    const bench::Option* own = option_of(*workload, name);
    if (own == nullptr) return true;
    const std::string_view other_name = own->only_with.option;
    const bench::Option* other = option_of(*workload, other_name);
    if (other == nullptr) return false;
    const auto has_word = [&](std::string_view list) {
      return std::ranges::count(parse_axis(*other, list), own->only_with.word, value_text) > 0;
    };
    const auto given = axes_.find(other_name);
    if (given != axes_.end()) return !has_word(given->second);
    return !has_word(other->gpu_default) && !has_word(other->cpu_default);
  });
}

void Grid::read_histograms() {
  bench::SizeRange limits{0, bench::tebibyte};
  bool used = false;
  for (const bench::Workload* workload : workloads_) {
    const bench::Option* size = size_option(*workload);
    if (size == nullptr) continue;
    limits = {std::max(limits.smallest, size->least), std::min(limits.largest, size->most)};
    used = true;
  }
  from_files_.emplace(histogram_axis,
                      read_histogram_axis(axes_.find(histogram_axis)->second, limits));
  if (!used) {
    notices_.push_back(
        formatted("--{} is ignored: none of these workloads has it", histogram_axis));
  }
}

std::vector<std::string> Grid::input_paths() const {
  std::vector<std::string> paths;
  for (const auto& axis : from_files_) {
    for (std::string& path : split_paths(axes_.at(axis.first))) paths.push_back(std::move(path));
  }
  return paths;
}

void Grid::leave_out(const bench::Backend* backend) { std::erase(backends_, backend); }

bool Grid::is_empty() const {
  return std::ranges::all_of(
      workloads_, [&](const bench::Workload* workload) { return contenders(*workload).empty(); });
}

bool Grid::uses_service() const {
  return std::ranges::any_of(
      modes_, [](const bench::Mode* mode) { return mode->route != bench::Route::direct; });
}

bool Grid::lists(const std::string& axis, std::string_view word) const {
  return axes_.contains(axis) && lists_word(axes_.at(axis), word);
}

void Grid::check_placement() const {
  std::vector<std::string> rests;
  for (const std::string axis : {"manager-sms", "collector-sms", "app-sms"}) {
    const bool by_default = axis == "app-sms" && !axes_.contains(axis);
    if (by_default || lists(axis, "rest")) rests.push_back("--" + axis);
  }
  if (rests.size() > 1) {
    throw UsageError(join(rests, ", "), "only one may be rest, which is the default of --app-sms");
  }
  if (axes_.contains("threads") && axes_.contains("blocks-per-sm") &&
      !lists("blocks-per-sm", "none")) {
    throw UsageError("--threads, --blocks-per-sm", "each sets the number of threads; give one");
  }
}

std::vector<bench::Case> Grid::cases(const simt::DeviceInfo& device, std::uint64_t seed) const {
  check_count(device);
  const bool together = !profiling_ && !environment_serialises_kernels();
  std::vector<bench::Case> all;
  for (const bench::Workload* workload : workloads_) {
    const std::vector<bench::Case> group = contenders(*workload);
    if (group.empty()) continue;
    std::vector<bench::Params> settings{bench::Params{{"seed", seed}}};
    for (const bench::Option& option : workload->options) {
      settings = extend(settings, option.name, values_of(*workload, option, device));
    }
    Lineup lineup(floor_of(*workload));
    for (bench::Params& setting : settings) {
      drop_idle_options(*workload, setting);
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

std::vector<bench::Value> Grid::values_of(const bench::Workload& workload,
                                          const bench::Option& option,
                                          const simt::DeviceInfo& device) const {
  if (const auto read = from_files_.find(option.name); read != from_files_.end())
    return read->second;
  std::string_view list =
      device.executor == simt::Executor::gpu ? option.gpu_default : option.cpu_default;
  if (const auto given = axes_.find(option.name); given != axes_.end()) list = given->second;
  std::vector<bench::Value> values = parse_values(option, list, automatic_heap(device));
  if (only_for_service(option) && !uses_service()) values.resize(1);

  const auto histograms = from_files_.find(histogram_axis);
  if (histograms != from_files_.end() && &option == size_option(workload)) {
    if (!axes_.contains(option.name)) values.clear();
    values.insert(values.end(), histograms->second.begin(), histograms->second.end());
  }

  if (option.name == heap_option) {
    const std::uint64_t largest = std::get<std::uint64_t>(std::ranges::max(values));
    if (largest > device.memory_bytes) {
      throw UsageError(flag_of(option), formatted("{} is beyond the device, which has {}MiB",
                                                  bytes_text(largest), device.memory_bytes >> 20U));
    }
  }
  return values;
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
      for (const bench::Mode* mode : modes_) group.push_back({backend, &workload, mode, {}});
    } else if (workload.has_floor) {
      group.push_back({floor_, &workload, &bench::modes.front(), {}});
    }
  }
  return group;
}

void Grid::check_values(const bench::Option& option) {
  const std::string& list = axes_.find(option.name)->second;
  if (option.kind != bench::OptionKind::graph) {
    parse_values(option, list, option.least);
  } else if (!from_files_.contains(option.name)) {
    from_files_.emplace(option.name, read_graph_axis(option, list));
  }
}

std::size_t Grid::check_count(const simt::DeviceInfo& device) const {
  double total = 0;  // A product of axes can overflow any integer.
  double total_bins = 0;
  for (const bench::Workload* workload : workloads_) {
    double settings = 1;
    double splits = 1;
    double bins = 0;
    for (const bench::Option& option : workload->options) {
      const std::vector<bench::Value> values = values_of(*workload, option, device);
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
                     formatted("the records would hold {:.0f} bins in all, and the most is {:.0f}; "
                               "merge sizes, or run fewer cases",
                               total_bins, most_bins_in_all));
  }
  if (total == 0) throw UsageError("--allocator", "names nothing that runs in these workloads");
  if (total <= most_cases) return static_cast<std::size_t>(total);

  std::vector<std::string> flags;
  for (const auto& axis : axes_) flags.push_back("--" + axis.first);
  throw UsageError(
      join(flags, ", "),
      formatted("these make {:.15g} cases, floors included; the most is {}", total, most_cases));
}

}  // namespace gpumalloc::driver
