#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>
#include "apps/gpumalloc-bench/results/result.hpp"

// Who does best among the results of one workload on one kind of device.
namespace gpumalloc::driver {

/// The workload `staging` has no allocator, and sets its strategies against one another. These
/// params then say which contender a result is, and not which case.
inline constexpr std::array strategy_params{"strategy", "lines"};
/// `pool` or `cache of 16 lines`. None in other workloads.
std::optional<std::string> strategy_of(const Result& result);

/// The contenders are the allocators or the strategies, or the modes if there is only one of those.
/// A prefix sum that was timed beside them is one too. A case is all else about a result, so that
/// only results of one case are compared.
struct Standings {
  /// By a figure, which is the better for being lower unless it says otherwise. Without one there
  /// is only an order.
  Standings(std::span<const Result* const> results, const bench::Metric* figure);

  struct Rival {
    std::string name;
    std::vector<double> leads;  ///< How many times better the leader is, in each case of both.
    std::size_t failures = 0;   ///< Of the leader's cases, those in which it is not `ok`.

    [[nodiscard]] double mean_lead() const;
  };

  /// Each case's results in their first places, the best first, and those without a score last.
  std::vector<const Result*> order;
  std::size_t cases = 0;  ///< That have two contenders or more, of which one has a score.
  std::string leader;     ///< It is the best in the most cases.
  std::size_t wins = 0;
  std::size_t failures = 0;   ///< The leader's. Of two with as many wins, the one with fewer leads.
  std::vector<Rival> rivals;  ///< The closest first.
  std::vector<std::string> unranked;  ///< Allocators that never reuse memory.
};

}  // namespace gpumalloc::driver
