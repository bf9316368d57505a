#pragma once

#include <vector>

#include "apps/gpumalloc-bench/report/record.hpp"
#include "apps/gpumalloc-bench/report/table.hpp"

namespace gpumalloc::driver {

/// A table for each workload on each kind of device. Params that vary are columns; the rest are in
/// the title.
std::vector<Table> results_tables(const Results& results);

}  // namespace gpumalloc::driver
