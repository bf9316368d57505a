#pragma once

#include <string_view>

#include "apps/gpumalloc-bench/report/record.hpp"
#include "bench/registry.hpp"

// The inverse of `results_json`, for what this build wrote. Each throws std::exception rather than
// return something that would be written differently.
namespace gpumalloc::driver {

Run read_run(std::string_view json);
Record read_record(const bench::Registry& registry, std::string_view json);

}  // namespace gpumalloc::driver
