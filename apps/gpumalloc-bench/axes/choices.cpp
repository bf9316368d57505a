#include "apps/gpumalloc-bench/axes/choices.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "apps/gpumalloc-bench/axes/file_axes.hpp"
#include "apps/gpumalloc-bench/axes/names.hpp"
#include "apps/gpumalloc-bench/axes/values.hpp"
#include "apps/gpumalloc-bench/support/errors.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"
#include "bench/placement.hpp"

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

const bench::Option* option_of(const bench::Workload& workload, std::string_view name) {
  const auto found = std::ranges::find(workload.options, name, &bench::Option::name);
  return found != workload.options.end() ? &*found : nullptr;
}

/// Zero if the option does not take them.
std::size_t count_values(const bench::Option* option, std::string_view list) {
  try {
    return option != nullptr ? parse_values(*option, list, option->least).size() : 0;
  } catch (const UsageError&) {
    return 0;
  }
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

bool only_for_service(const bench::Option& option) {
  return std::ranges::count(bench::service_options, option.name) > 0;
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

Choices::Choices(const bench::Registry& registry, Axes axes, Axes overridden, FilesRead* files_read)
    : axes_(std::move(axes)),
      overridden_(std::move(overridden)),
      files_read_(files_read),
      workloads_(choose(axes_, "workload", registry.workloads)),
      modes_(choose(axes_, "mode", bench::modes)) {
  for (const bench::Backend& backend : registry.backends) {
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
  check_overridden();
  check_placement();
}

/// Workloads that share an option's name need not share its limits or its words.
void Choices::check_axis(const bench::Registry& registry, const bench::Option& any) {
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
      const std::size_t count =
          count_values(option_of(each, any.name), axes_.find(any.name)->second);
      values_read_ += count;
      return count > 0;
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

void Choices::check_values(const bench::Option& option) {
  const std::string& list = axes_.find(option.name)->second;
  if (option.kind != bench::OptionKind::graph) {
    values_read_ += parse_values(option, list, option.least).size();
  } else if (!from_files_.contains(option.name)) {
    read_files(option.name, "",
               [&](std::string_view all) { return read_graph_axis(option, all, summaries_); });
  }
}

void Choices::read_files(
    std::string_view axis, const std::string& limits,
    const std::function<std::vector<bench::Value>(std::string_view list)>& read) {
  FilesRead unshared;
  FilesRead& known = files_read_ != nullptr ? *files_read_ : unshared;
  const std::string& list = axes_.find(axis)->second;
  const std::string key = formatted("{} {} {}", axis, limits, list);
  if (!known.contains(key)) known.emplace(key, read(list));
  for (const bench::Value& value : from_files_.emplace(axis, known.at(key)).first->second) {
    const auto* histogram = std::get_if<bench::SizeHistogram>(&value);
    values_read_ += histogram != nullptr ? histogram->bins.size() : 1;
  }
}

/// Whether no chosen workload will have the word that this option goes with.
bool Choices::is_always_idle(std::string_view name) const {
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

void Choices::read_histograms() {
  bench::SizeRange limits{0, bench::tebibyte};
  bool used = false;
  for (const bench::Workload* workload : workloads_) {
    const bench::Option* size = size_option(*workload);
    if (size == nullptr) continue;
    limits = {std::max(limits.smallest, size->least), std::min(limits.largest, size->most)};
    used = true;
  }
  read_files(histogram_axis, value_text(limits),
             [&](std::string_view list) { return read_histogram_axis(list, limits, summaries_); });
  if (!used) {
    notices_.push_back(
        formatted("--{} is ignored: none of these workloads has it", histogram_axis));
  }
}

std::vector<std::string> Choices::input_paths() const {
  std::vector<std::string> paths;
  for (const auto& axis : from_files_) {
    for (std::string& path : split_paths(axes_.at(axis.first))) paths.push_back(std::move(path));
  }
  return paths;
}

bool Choices::uses_service() const {
  return std::ranges::any_of(
      modes_, [](const bench::Mode* mode) { return mode->route != bench::Route::direct; });
}

bool Choices::lists(const std::string& axis, std::string_view word) const {
  return axes_.contains(axis) && lists_word(axes_.at(axis), word);
}

const std::string* Choices::still_in_force(const bench::Workload& workload,
                                           const bench::Option& option) const {
  const auto overridden = overridden_.find(option.name);
  if (overridden == overridden_.end() || axes_.contains(option.name)) return nullptr;
  const bool lacks_blocks =
      option_of(workload, "blocks-per-sm") == nullptr || lists("blocks-per-sm", "none");
  const bool holds = (option.name == "threads" && lacks_blocks) ||
                     (option.name == "size" && size_option(workload) == nullptr);
  return holds ? &overridden->second : nullptr;
}

void Choices::check_overridden() {
  for (const bench::Workload* workload : workloads_) {
    for (const bench::Option& option : workload->options) {
      const std::string* list = still_in_force(*workload, option);
      if (list != nullptr) values_read_ += parse_axis(option, *list).size();
    }
  }
}

void Choices::check_placement() const {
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

std::vector<bench::Value> Choices::values_of(const bench::Workload& workload,
                                             const bench::Option& option,
                                             const simt::DeviceInfo& device) const {
  if (const auto read = from_files_.find(option.name); read != from_files_.end())
    return read->second;
  std::string_view list =
      device.executor == simt::Executor::gpu ? option.gpu_default : option.cpu_default;
  if (const auto given = axes_.find(option.name); given != axes_.end()) list = given->second;
  if (const std::string* earlier = still_in_force(workload, option)) list = *earlier;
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

}  // namespace gpumalloc::driver
