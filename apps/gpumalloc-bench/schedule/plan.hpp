#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "bench/registry.hpp"

// What is to run, in which order, and how it is divided.
namespace gpumalloc::driver {

/// How long a case is measured. It is no part of what the case is.
struct Effort {
  bench::Sampling sampling;
  double timeout_seconds = 0;
  /// The options behind these, as written, since a sweep's command line may not show them.
  std::map<std::string, std::string> stated;
};

struct Task {
  bench::Case spec;
  Effort effort;
};

std::vector<Task> tasks_of(std::vector<bench::Case> cases, const Effort& effort);

/// Tasks that are never parted: a floor and the cases behind it, or one case that has no floor.
struct Group {
  std::size_t begin = 0;
  std::size_t end = 0;
};

std::vector<Group> groups_of(std::span<const Task> tasks);

/// Joins the tasks of several grids. A case keeps the effort and the place of its first mention,
/// and a later grid's cases move up to their floor.
class TaskUnion {
 public:
  void add(std::vector<Task> tasks);
  [[nodiscard]] std::size_t size() const { return seen_.size(); }
  std::vector<Task> take();

 private:
  using Setting = std::pair<const bench::Workload*, bench::Params>;

  std::set<std::tuple<const bench::Backend*, const bench::Mode*, Setting>> seen_;
  std::map<Setting, std::size_t> row_of_;
  std::vector<std::vector<Task>> rows_;
};

/// Deals groups to `hands`, each to the one with the fewest cases so far. The outcome depends on
/// nothing but the calls.
class Dealer {
 public:
  explicit Dealer(std::size_t hands);

  /// Returns the hand that takes them.
  std::size_t deal(std::size_t cases);
  void give(std::size_t hand, std::size_t cases);

 private:
  /// The cases held, a draw that settles ties, and the hand.
  using Standing = std::tuple<std::size_t, std::uint64_t, std::size_t>;

  [[nodiscard]] Standing standing_of(std::size_t hand) const;

  std::vector<std::size_t> held_;
  std::set<Standing> order_;
};

struct Shard {
  std::size_t index = 0;
  std::size_t count = 1;
};

/// Whole groups, in their order.
std::vector<Task> share_of(std::vector<Task> tasks, Shard shard);

}  // namespace gpumalloc::driver
