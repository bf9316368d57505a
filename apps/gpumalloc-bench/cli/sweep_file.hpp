#pragma once

#include <string>
#include "apps/gpumalloc-bench/plan/plan.hpp"

namespace gpumalloc::driver {

/// Checks the syntax, the keys and the types, but not the values. Throws UsageError.
Sweep read_sweep_file(const bench::Registry& registry, const std::string& path);

}  // namespace gpumalloc::driver
