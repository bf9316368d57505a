#pragma once

#include <vector>

#include "apps/gpumalloc-bench/comparison/comparison.hpp"
#include "apps/gpumalloc-bench/report/table.hpp"

namespace gpumalloc::driver {

/// For each pairing: the changes, the statuses, the unmatched cases, and last the counts.
std::vector<Table> comparison_tables(const Comparison& comparison, bool show_all);

}  // namespace gpumalloc::driver
