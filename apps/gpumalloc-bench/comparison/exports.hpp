#pragma once

#include <string>

#include "apps/gpumalloc-bench/comparison/comparison.hpp"

// A comparison for programs. Both forms have every case, changed or not.
namespace gpumalloc::driver {

std::string comparison_json(const Comparison& comparison);

/// A row for each cell, and one for each case that has none.
std::string comparison_csv(const Comparison& comparison);

}  // namespace gpumalloc::driver
