#pragma once

#include <span>
#include <string>
#include <vector>
#include "apps/gpumalloc-bench/plan/tasks.hpp"
#include "apps/gpumalloc-bench/results/result.hpp"

namespace gpumalloc::driver {

/// What `--resume` goes on from.
struct EarlierResults {
  ResultFile file;
  /// What the file has that `file` lacks, and why. With none, the file need not be kept.
  std::vector<std::string> losses;
};

/// Leaves out the results that are not what the sweep now asks for, so that their cases run again.
/// `tasks` are those of every shard, since a case may have moved to another. Throws UsageError
/// unless the file is missing, empty, or all of the build and the kind of device of `present`.
EarlierResults read_earlier_results(const std::string& path, const Run& present,
                                    std::span<const Task> tasks);

}  // namespace gpumalloc::driver
