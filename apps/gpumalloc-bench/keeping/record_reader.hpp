#pragma once

#include <string_view>

#include "apps/gpumalloc-bench/report/record.hpp"
#include "apps/gpumalloc-bench/stored/results.hpp"
#include "bench/registry.hpp"

// The inverse of `results_json`, for what this build wrote. Each throws std::exception rather than
// return something that would be written differently.
namespace gpumalloc::driver {

Run read_run(std::string_view json);
Record read_record(const bench::Registry& registry, std::string_view json);
/// The message names the run or the result.
Results read_records(const bench::Registry& registry, const StoredResults& stored);

}  // namespace gpumalloc::driver
