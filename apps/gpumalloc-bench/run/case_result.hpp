#pragma once

#include <vector>

#include "apps/gpumalloc-bench/results/result.hpp"
#include "bench/registry.hpp"

namespace gpumalloc::driver {

/// What the case is, with nothing measured.
Result describe_case(const bench::Case& spec);

/// Gives the case its status and its statistics.
Result make_result(const bench::Case& spec, bench::Measurement measurement,
                   double clock_step_us = 0);

/// One result of a case's results in several processes, all of which ran to their end.
Result combine_repeats(const std::vector<Result>& repeats, const bench::Workload& workload,
                       double clock_step_us = 0);

}  // namespace gpumalloc::driver
