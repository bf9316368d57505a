#pragma once

#include <string>

#include "apps/gpumalloc-bench/report/record.hpp"

namespace gpumalloc::driver {

/// One row for each case, without samples or series. What was not measured is an empty cell.
std::string results_csv(const Results& results);

}  // namespace gpumalloc::driver
