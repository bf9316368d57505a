#pragma once

#include <string>

#include "apps/gpumalloc-bench/report/record.hpp"
#include "apps/gpumalloc-bench/stored/layout.hpp"

namespace gpumalloc::driver {

/// As docs/results.schema.json describes. Each run and each result is one line.
std::string results_json(const Results& results);

// The lines of that document, for a file that grows.
std::string line_of(const Run& run);
std::string line_of(const Record& record);

}  // namespace gpumalloc::driver
