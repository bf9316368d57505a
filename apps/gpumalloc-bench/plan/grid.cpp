#include "apps/gpumalloc-bench/plan/grid.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include "apps/gpumalloc-bench/support/errors.hpp"
#include "apps/gpumalloc-bench/support/names.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"
#include "bench/placement.hpp"

namespace gpumalloc::driver {
namespace {

/// Two ways to say one thing. The first, if given, also overrides the second in the layers below.
constexpr std::array<std::pair<const char*, const char*>, 6> alternatives{{
    {"size", histogram_axis},
    {histogram_axis, "size"},
    {"threads", "blocks-per-sm"},
    {"blocks-per-sm", "threads"},
    {"max-time", "samples"},
    {"max-noise", "samples"},
}};

constexpr const char* no_workload_has_it = "none of these workloads has it";

std::uint64_t automatic_heap(const simt::DeviceInfo& device) {
  if (device.executor == simt::Executor::cpu) return std::uint64_t{256} << 20;
  // Two thirds, since a card of "16 GB" has a little less than twice 8 GiB.
  return std::min(std::uint64_t{8} << 30, std::bit_floor(device.memory_bytes / 3 * 2));
}

/// The items that an option names, or else the first.
template <class Items>
auto choose_items(const Entries& options, std::string_view option, const Items& items) {
  std::vector<std::string_view> names(items.size());
  std::ranges::transform(items, names.begin(), &Items::value_type::name);
  const Entry list = options.get_or(option, std::string(names.front()));
  std::vector<const typename Items::value_type*> chosen;
  for (const std::size_t index : find_names(list.place, list.text, names))
    chosen.push_back(&items[index]);
  return chosen;
}

bool only_for_service(const bench::Option& option) {
  return std::ranges::count(bench::service_options, option.name) > 0;
}

bool environment_serialises_kernels() {
  const auto number = [](const char* name) {
    const char* text = std::getenv(name);
    return text != nullptr ? std::strtol(text, nullptr, 10) : 0;
  };
  return number("CUDA_LAUNCH_BLOCKING") != 0 || number("CUDA_DEVICE_MAX_CONNECTIONS") == 1;
}

/// The floor has as many threads as the case, and the SMs that `--app-sms` gives by number. With
/// `rest` it has the whole device, so that the ratio counts the SMs that the servers take.
bench::Params floor_params(const bench::Params& setting, const bench::Case& spec,
                           const simt::DeviceInfo& device) {
  bench::Params params = bench::resolve_placement(setting, bench::Route::direct, device);
  if (params.erase("blocks-per-sm") > 0) params["threads"] = spec.params.at("threads");
  return params;
}

std::string options_that_list(const Entries& options) {
  std::vector<std::string> lists;
  for (const auto& [name, entry] : options) {
    if (entry.text.find_first_of(",:") != std::string::npos || lists_word(entry.text, "all"))
      lists.push_back("--" + name);
  }
  return join(lists, ", ");
}

void keep_what_takes_effect(const bench::Workload& workload, bench::Params& setting) {
  for (const bench::Option& option : workload.options) {
    const auto& [other, word] = option.only_with;
    if (!other.empty() && bench::param<std::string>(setting, std::string(other)) != word)
      setting.erase(std::string(option.name));
  }
  if (workload.limit_params != nullptr) workload.limit_params(setting);
}

}  // namespace

Entries overlay(std::span<const Entries* const> layers) {
  Entries in_force;
  for (const Entries* layer : layers) {
    for (const auto& [given, beaten] : alternatives) {
      const Entry* entry = layer->get(given);
      // With `none`, the threads are still needed.
      if (entry != nullptr && !lists_word(entry->text, "none")) in_force.erase(beaten);
    }
    for (const auto& [name, entry] : *layer) in_force[name] = entry;
  }
  return in_force;
}

std::vector<const bench::Backend*> find_backends(const bench::Registry& registry, const Entry& list,
                                                 std::set<std::string>* unbuilt) {
  std::vector<std::string_view> names;
  std::vector<std::string_view> not_in_all;
  for (const bench::Backend& backend : registry.backends) {
    names.push_back(backend.info.name);
    if (backend.info.is_floor) not_in_all.push_back(backend.info.name);
  }
  for (const std::string_view own : split(GPUMALLOC_OWN_NAMES, ',')) {
    if (unbuilt == nullptr || std::ranges::count(names, own) > 0) continue;
    names.push_back(own);
    not_in_all.push_back(own);
  }
  std::vector<const bench::Backend*> backends;
  for (const std::size_t index : find_names(list.place, list.text, names, not_in_all)) {
    if (index < registry.backends.size()) {
      backends.push_back(&registry.backends[index]);
    } else {
      unbuilt->emplace(names[index]);
    }
  }
  return backends;
}

Grid::Grid(const bench::Registry& registry, AxisValues& values,
           std::span<const Entries* const> layers, std::string place, bool profiling)
    : values_(&values),
      options_(overlay(layers)),
      place_(std::move(place)),
      profiling_(profiling),
      seeds_(read_seeds(options_)),
      limits_(read_limits(options_)),
      workloads_(choose_items(options_, "workload", registry.workloads)),
      modes_(choose_items(options_, "mode", bench::modes)) {
  for (const Entries* layer : layers) {
    for (const auto& [name, entry] : *layer) {
      if (!options_.contains(name)) overridden_[name] = entry;
    }
  }
  choose_backends(registry, layers);
  for (const bench::Option* any : all_axes(registry)) {
    if (const Entry* entry = options_.get(any->name)) check_axis(registry, *any, *entry);
  }
  if (const Entry* entry = options_.get(histogram_axis)) read_histograms(*entry);
  for (const bench::Workload* workload : workloads_) {
    for (const bench::Option& option : workload->options) {
      if (const Entry* entry = given(*workload, option)) values.of(option, *entry);
    }
  }
  check_placement();
  if (profiling) limits_.stated.clear();
}

void Grid::choose_backends(const bench::Registry& registry,
                           std::span<const Entries* const> layers) {
  for (const bench::Backend& backend : registry.backends) {
    if (backend.in_default_set) backends_.push_back(&backend);
    if (backend.info.is_floor && !profiling_) floor_ = &backend;
  }
  if (const Entry* named = options_.get("allocator")) {
    // A file is meant for any build.
    backends_ = find_backends(registry, *named, named->is_from_file ? &unbuilt_ : nullptr);
    if (std::ranges::none_of(workloads_, &bench::Workload::uses_allocator))
      ignored_["allocator"] = no_workload_has_it;
  }
  // These add up, so that leaving out one more does not bring back what a grid cannot run.
  for (const Entries* layer : layers) {
    const Entry* excluded = layer->get("exclude");
    if (excluded == nullptr) continue;
    std::set<std::string> absent_anyway;
    for (const bench::Backend* backend : find_backends(registry, *excluded, &absent_anyway)) {
      if (backend->info.is_floor) throw UsageError(excluded->place, "the floor cannot be left out");
      std::erase(backends_, backend);
    }
  }
}

/// Workloads that share an option's name need not share its limits or its words.
void Grid::check_axis(const bench::Registry& registry, const bench::Option& any,
                      const Entry& entry) {
  bool is_used = false;
  bool meets_its_word = false;
  for (const bench::Workload* workload : workloads_) {
    const bench::Option* own = axis_of(*workload, any.name);
    if (own == nullptr) continue;
    try {
      values_->of(*own, entry);
    } catch (const UsageError& error) {
      if (!is_used) throw;
      throw UsageError(fmt::format("{} (in {})", error.what(), workload->name));
    }
    is_used = true;
    const bench::Option* other = axis_of(*workload, own->only_with.option);
    meets_its_word =
        meets_its_word || other == nullptr ||
        std::ranges::count(values_of(*workload, *other, {}), own->only_with.word, value_text) > 0;
  }
  const std::string name(any.name);
  if (!is_used) {
    const auto takes_it = [&](const bench::Workload& workload) {
      const bench::Option* own = axis_of(workload, any.name);
      try {
        return own != nullptr && !values_->of(*own, entry).empty();
      } catch (const UsageError&) {
        return false;
      }
    };
    // A value that suits no workload at all is a mistake.
    if (std::ranges::none_of(registry.workloads, takes_it)) values_->of(any, entry);
    ignored_[name] = no_workload_has_it;
  } else if (only_for_service(any) && !uses_service()) {
    ignored_[name] = "none of these modes uses the service";
  } else if (!meets_its_word) {
    ignored_[name] = fmt::format("it needs --{} {}", any.only_with.option, any.only_with.word);
  }
}

void Grid::read_histograms(const Entry& entry) {
  bench::SizeRange limits{0, bench::tebibyte};
  ignored_[histogram_axis] = no_workload_has_it;
  for (const bench::Workload* workload : workloads_) {
    const bench::Option* size = size_axis(*workload);
    if (size == nullptr) continue;
    limits = {std::max(limits.smallest, size->least), std::min(limits.largest, size->most)};
    ignored_.erase(histogram_axis);
  }
  histograms_ = &values_->histograms(entry, limits);
}

void Grid::check_placement() const {
  std::vector<std::string> rests;
  for (const std::string axis : {"manager-sms", "collector-sms", "app-sms"}) {
    const bool by_default = axis == "app-sms" && !options_.contains(axis);
    if (by_default || lists(axis, "rest")) rests.push_back("--" + axis);
  }
  if (rests.size() > 1)
    refuse(join(rests, ", "), "only one may be rest, which is the default of --app-sms");
  if (options_.contains("threads") && options_.contains("blocks-per-sm") &&
      !lists("blocks-per-sm", "none")) {
    refuse("--threads, --blocks-per-sm", "each sets the number of threads; give one");
  }
}

void Grid::refuse(std::string_view subject, std::string_view cause) const {
  throw UsageError(fmt::format("{}{}{}", place_, place_.empty() ? "" : ": ", subject), cause);
}

bool Grid::lists(std::string_view axis, std::string_view word) const {
  return lists_word(options_.get_or(axis, "").text, word);
}

bool Grid::uses_service() const {
  return std::ranges::any_of(
      modes_, [](const bench::Mode* mode) { return mode->route != bench::Route::direct; });
}

/// An option that gave way to its alternative still holds for a workload that lacks the latter.
const Entry* Grid::given(const bench::Workload& workload, const bench::Option& option) const {
  if (const Entry* entry = options_.get(option.name)) return entry;
  const bool holds = (option.name == "size" && size_axis(workload) == nullptr) ||
                     (option.name == "threads" && (axis_of(workload, "blocks-per-sm") == nullptr ||
                                                   lists("blocks-per-sm", "none")));
  return holds ? overridden_.get(option.name) : nullptr;
}

Values Grid::values_of(const bench::Workload& workload, const bench::Option& option,
                       const simt::DeviceInfo& device) const {
  const Entry* entry = given(workload, option);
  const Entry usual{std::string(device.executor == simt::Executor::gpu ? option.gpu_default
                                                                       : option.cpu_default)};
  const Values& listed = values_->of(option, entry != nullptr ? *entry : usual);
  if (only_for_service(option) && !uses_service()) return {listed.front()};
  Values values = listed;
  if (histograms_ != nullptr && &option == size_axis(workload)) {
    if (entry == nullptr) values.clear();
    values.insert(values.end(), histograms_->begin(), histograms_->end());
  }
  if (option.name != "heap") return values;
  std::ranges::replace(values, bench::Value(std::string("auto")),
                       bench::Value(automatic_heap(device)));
  const std::uint64_t largest = std::get<std::uint64_t>(std::ranges::max(values));
  if (largest <= device.memory_bytes) return values;
  const std::string cause = fmt::format("{} is beyond the device, which has {}MiB",
                                        bytes_text(largest), device.memory_bytes >> 20U);
  if (entry != nullptr) throw UsageError(entry->place, cause);
  refuse("--heap", cause);
}

/// The cases that run for each setting of the workload's options, as yet without params.
std::vector<bench::Case> Grid::contenders(const bench::Workload& workload) const {
  std::vector<bench::Case> cases;
  for (const bench::Backend* backend :
       workload.uses_allocator() ? backends_ : std::vector{&bench::no_backend()}) {
    if (!backend->info.is_floor) {
      for (const bench::Mode* mode : modes_) cases.push_back({backend, &workload, mode});
    } else if (workload.has_floor) {
      cases.push_back({backend, &workload, &bench::modes.front()});
    }
  }
  return cases;
}

Grid::Count Grid::count(const simt::DeviceInfo& device) const {
  double cases = 0;  // A product of axes can overflow any integer.
  double bins = 0;
  for (const bench::Workload* workload : workloads_) {
    const std::vector<bench::Case> group = contenders(*workload);
    if (group.empty()) continue;
    auto settings = static_cast<double>(seeds_.size());
    double splits = 1;
    double mean_bins = 0;
    for (const bench::Option& option : workload->options) {
      const Values values = values_of(*workload, option, device);
      (only_for_service(option) ? splits : settings) *= static_cast<double>(values.size());
      mean_bins += static_cast<double>(bins_in(values)) / static_cast<double>(values.size());
    }
    double own = floor_of(*workload) != nullptr ? settings : 0;
    for (const bench::Case& spec : group) {
      if (spec.backend != floor_of(*workload))
        own += spec.mode->route == bench::Route::direct ? settings : settings * splits;
    }
    cases += own;
    bins += own * mean_bins;
  }
  if (cases > most_cases) {
    refuse(options_that_list(options_),
           fmt::format("these make {:.15g} cases, floors included; the most is {}", cases,
                       most_cases));
  }
  if (bins > most_bins_in_all) {
    throw UsageError(options_.at(histogram_axis).place,
                     fmt::format("the results would hold {:.0f} bins in all, and the most is {}; "
                                 "merge sizes, or run fewer cases",
                                 bins, most_bins_in_all));
  }
  return {static_cast<std::size_t>(cases), static_cast<std::size_t>(bins)};
}

void Grid::add_cases(FloorGroups& groups, const simt::DeviceInfo& device) const {
  count(device);
  const bool together = !profiling_ && !environment_serialises_kernels();
  for (const bench::Workload* workload : workloads_) {
    const std::vector<bench::Case> group = contenders(*workload);
    if (group.empty()) continue;
    std::vector<bench::Params> settings;
    for (const bench::Value& seed : seeds_) settings.push_back({{"seed", seed}});
    for (const bench::Option& option : workload->options) {
      const Values values = values_of(*workload, option, device);
      for (const bench::Params& partial : std::exchange(settings, {})) {
        for (const bench::Value& value : values)
          settings.emplace_back(partial).emplace(option.name, value);
      }
    }
    for (bench::Params& setting : settings) {
      keep_what_takes_effect(*workload, setting);
      for (bench::Case spec : group) {
        spec.params = bench::resolve_placement(setting, spec.mode->route, device, together);
        groups.add(spec,
                   {floor_of(*workload), workload, &bench::modes.front(),
                    floor_params(setting, spec, device)},
                   limits_);
      }
    }
  }
}

}  // namespace gpumalloc::driver
