#pragma once

#include <string>
#include <string_view>

#include "apps/gpumalloc-bench/report/record.hpp"

namespace gpumalloc::driver {

/// Quoted if need be, and never a formula.
std::string csv_cell(std::string_view text);

/// One row for each case, without samples or series. What was not measured is an empty cell.
std::string results_csv(const Results& results);

}  // namespace gpumalloc::driver
