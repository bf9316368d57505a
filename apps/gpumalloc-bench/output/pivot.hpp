#pragma once

#include <string>
#include <vector>
#include "apps/gpumalloc-bench/output/table.hpp"
#include "apps/gpumalloc-bench/results/result.hpp"

namespace gpumalloc::driver {

/// `total`, `floor-ratio`, `cold`, and the phases and metrics that the results have.
std::vector<std::string> figure_names(const ResultFile& file);

/// One figure, with a row for each case and a column for each allocator or strategy. There is a
/// table for each workload on each kind of device that has the figure. With `exact`, numbers are
/// whole and bare.
std::vector<Table> pivot_tables(const ResultFile& file, const std::string& figure, bool exact);

}  // namespace gpumalloc::driver
