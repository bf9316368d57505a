#pragma once

#include <string>
#include <string_view>

#include "apps/gpumalloc-bench/report/record.hpp"

namespace gpumalloc::driver {

/// Quoted if need be, and never a formula.
std::string csv_cell(std::string_view text);

/// A param's text, for `csv_cell`. A range of sizes that could pass for a date gets its unit.
std::string csv_param(std::string text);

/// One row for each case, without samples or series. What was not measured is an empty cell.
std::string results_csv(const Results& results);

}  // namespace gpumalloc::driver
