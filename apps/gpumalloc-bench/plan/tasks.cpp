#include "apps/gpumalloc-bench/plan/tasks.hpp"

#include <iterator>
#include <limits>
#include "apps/gpumalloc-bench/plan/axes.hpp"
#include "apps/gpumalloc-bench/support/errors.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"
#include "bench/inputs/digest.hpp"

namespace gpumalloc::driver {
namespace {

/// As text, which takes a tenth of the memory of the params.
std::string setting_of(const bench::Case& spec) {
  std::string text(spec.workload->name);
  for (const auto& [name, value] : spec.params) text += ' ' + name + '=' + value_text(value);
  return text;
}

}  // namespace

SamplingLimits read_limits(const Entries& options) {
  constexpr double most_seconds = 1e6;
  constexpr std::uint64_t most_samples = 1'000'000;
  SamplingLimits limits;
  const auto given = [&](const char* name) {
    const Entry* entry = options.get(name);
    if (entry != nullptr) limits.stated[name] = entry->text;
    return entry;
  };
  if (const Entry* entry = given("samples"))
    limits.sampling.samples = parse_count(*entry, 1, most_samples);
  if (const Entry* entry = given("max-noise"))
    limits.sampling.max_noise = parse_real(*entry, "%", 100) / 100;
  if (const Entry* entry = given("max-time"))
    limits.sampling.max_seconds = parse_real(*entry, "s", most_seconds);
  if (const Entry* entry = given("processes")) limits.processes = parse_count(*entry, 1, 100);
  if (const Entry* entry = given("timeout")) {
    limits.timeout_seconds = parse_real(*entry, "s", most_seconds);
    if (limits.timeout_seconds == 0) throw UsageError(entry->place, "must be above 0");
  }
  return limits;
}

Values read_seeds(const Entries& options) {
  return parse_axis({.name = "seed", .most = std::numeric_limits<std::uint64_t>::max()},
                    options.get_or("seed", "1"));
}

std::string case_arguments(const bench::Case& spec) {
  // A user's program, whose command is the same in every case.
  if (spec.params.contains("command")) return fmt::format("-a {}", spec.backend->info.name);
  std::string arguments = fmt::format("-w {} -m {}", spec.workload->name, spec.mode->name);
  if (spec.workload->uses_allocator())
    arguments = fmt::format("-a {} {}", spec.backend->info.name, arguments);
  for (const bench::Option& option : spec.workload->options) {
    const auto given = spec.params.find(option.name);
    if (given == spec.params.end()) continue;
    if (option.name == "threads" && spec.params.contains("blocks-per-sm")) continue;
    const std::string path = path_of(given->second);
    const bool is_histogram = std::holds_alternative<bench::SizeHistogram>(given->second);
    arguments += fmt::format(" --{} {}", is_histogram ? histogram_axis : option.name,
                             path.empty() ? value_text(given->second) : shell_word(path));
  }
  return arguments + fmt::format(" --seed {}", bench::param(spec.params, "seed"));
}

void FloorGroups::add(const bench::Case& spec, const bench::Case& floor,
                      const SamplingLimits& limits) {
  const auto [entry, is_new] = group_of_.try_emplace(setting_of(floor), groups_.size());
  if (is_new) groups_.emplace_back();
  std::vector<Task>& group = groups_[entry->second];
  const auto enter = [&](const bench::Case& each) {
    const std::string name = fmt::format("{} {} ", each.backend->info.name, each.mode->name);
    if (!seen_.insert(name + setting_of(each)).second) return;
    group.push_back({each, limits, floor.backend != nullptr ? group.size() : 0});
  };
  if (is_new && floor.backend != nullptr) enter(floor);
  if (spec.backend != floor.backend) enter(spec);
}

std::vector<Task> FloorGroups::take() {
  std::vector<Task> tasks;
  tasks.reserve(size());
  for (std::vector<Task>& group : groups_) std::ranges::move(group, std::back_inserter(tasks));
  *this = {};
  return tasks;
}

std::vector<Group> groups_of(std::span<const Task> tasks) {
  std::vector<Group> groups;
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    if (tasks[index].floor_offset == 0) groups.push_back({index});
    groups.back().end = index + 1;
  }
  return groups;
}

LoadBalancer::LoadBalancer(std::size_t shares) : held_(shares) {
  for (std::size_t share = 0; share < shares; ++share) order_.insert(load_of(share));
}

void LoadBalancer::give(std::size_t share, std::size_t cases) {
  order_.erase(load_of(share));
  held_.at(share) += cases;
  order_.insert(load_of(share));
}

LoadBalancer::Load LoadBalancer::load_of(std::size_t share) const {
  // In strict turns, an axis with as many values as there are shares would give one of them all its
  // slowest cases. The first turn is in order, so that the shares left empty are the last.
  bench::Digest draw;
  draw.add(held_[share]);
  draw.add(share);
  return {held_[share], held_[share] == 0 ? 0 : draw.value(), share};
}

std::vector<Task> share_of(std::vector<Task> tasks, Shard shard) {
  LoadBalancer balancer(shard.count);
  std::vector<Task> share;
  for (const auto& [begin, end] : groups_of(tasks)) {
    const std::size_t taker = balancer.lightest();
    balancer.give(taker, end - begin);
    if (taker == shard.index)
      std::ranges::move(std::span(tasks).subspan(begin, end - begin), std::back_inserter(share));
  }
  return share;
}

}  // namespace gpumalloc::driver
