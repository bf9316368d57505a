#pragma once

#include <span>
#include <string>
#include <vector>

#include "apps/gpumalloc-bench/keeping/earlier_results.hpp"
#include "apps/gpumalloc-bench/schedule/plan.hpp"

namespace gpumalloc::driver {

/// Takes out the results that are not what the sweep now asks for, so that their cases run again.
/// `tasks` are those of every shard, since a case may have moved to another. Returns a line for
/// each reason, and so none if every result stays.
std::vector<std::string> drop_outdated(EarlierResults& earlier, std::span<const Task> tasks);

}  // namespace gpumalloc::driver
