#pragma once

#include "apps/gpumalloc-bench/results/result.hpp"
#include "bench/registry.hpp"

namespace gpumalloc::driver {

/// What the case is, with nothing measured.
Result describe_case(const bench::Case& spec);

/// Gives the case its status and its statistics.
Result make_result(const bench::Case& spec, bench::Measurement measurement);

}  // namespace gpumalloc::driver
