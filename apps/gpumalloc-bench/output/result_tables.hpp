#pragma once

#include <vector>
#include "apps/gpumalloc-bench/output/table.hpp"
#include "apps/gpumalloc-bench/results/result.hpp"

namespace gpumalloc::driver {

/// A table for each workload on each kind of device.
std::vector<Table> result_tables(const ResultFile& file);

}  // namespace gpumalloc::driver
