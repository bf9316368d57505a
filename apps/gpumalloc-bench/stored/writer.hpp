#pragma once

#include <string>

#include "apps/gpumalloc-bench/stored/results.hpp"

namespace gpumalloc::driver {

/// Its `json`, with its present `run` and any new ratios.
std::string result_json(const StoredResult& result);

/// A results file.
std::string stored_json(const StoredResults& stored);

}  // namespace gpumalloc::driver
