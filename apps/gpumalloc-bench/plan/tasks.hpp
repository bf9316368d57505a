#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <tuple>
#include <vector>
#include "apps/gpumalloc-bench/plan/values.hpp"
#include "bench/registry.hpp"

// What is to run, in which order, and how it is divided.
namespace gpumalloc::driver {

/// How long a case is measured. It is no part of what the case is.
struct SamplingLimits {
  bench::Sampling sampling;
  double timeout_seconds = 60;
  std::optional<std::uint64_t> processes;
  std::map<std::string, std::string> stated;  ///< The options behind these, as typed.

  [[nodiscard]] std::uint64_t processes_on(simt::Executor executor) const {
    const std::uint64_t wanted = processes.value_or(executor == simt::Executor::gpu ? 5 : 1);
    return std::min(wanted, sampling.samples.value_or(wanted));
  }
};

// These throw UsageError.
SamplingLimits read_limits(const Entries& options);
Values read_seeds(const Entries& options);

struct Task {
  bench::Case spec;
  SamplingLimits limits;
  /// How many tasks back its floor is. Zero for a floor, and for a case without one.
  std::size_t floor_offset = 0;
};

/// The options that run this case alone.
std::string case_arguments(const bench::Case& spec);

/// Gathers cases without repeats, each behind its floor. A case keeps the limits and the place of
/// its first mention.
class FloorGroups {
 public:
  /// `floor` has no backend if the case has no floor. Its params still say where the case goes.
  void add(const bench::Case& spec, const bench::Case& floor, const SamplingLimits& limits);
  [[nodiscard]] std::size_t size() const { return seen_.size(); }
  std::vector<Task> take();

 private:
  std::set<std::string> seen_;
  std::map<std::string, std::size_t> group_of_;
  std::vector<std::vector<Task>> groups_;
};

/// Tasks that are never parted: a floor and the cases behind it, or one case that has no floor.
struct Group {
  std::size_t begin = 0;
  std::size_t end = 0;
};
std::vector<Group> groups_of(std::span<const Task> tasks);

/// Gives each group to the share with the fewest cases so far. The outcome depends on nothing but
/// the calls.
class LoadBalancer {
 public:
  explicit LoadBalancer(std::size_t shares);

  [[nodiscard]] std::size_t lightest() const { return std::get<2>(*order_.begin()); }
  void give(std::size_t share, std::size_t cases);

 private:
  /// The cases held, a draw that settles ties, and the share.
  using Load = std::tuple<std::size_t, std::uint64_t, std::size_t>;
  [[nodiscard]] Load load_of(std::size_t share) const;

  std::vector<std::size_t> held_;
  std::set<Load> order_;
};

struct Shard {
  std::size_t index = 0;
  std::size_t count = 1;
};

/// Whole groups, in their order.
std::vector<Task> share_of(std::vector<Task> tasks, Shard shard);

}  // namespace gpumalloc::driver
