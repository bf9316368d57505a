#pragma once

#include <string>

#include "apps/gpumalloc-bench/report/record.hpp"
#include "bench/registry.hpp"

namespace gpumalloc::driver {

/// What `--resume` goes on from: nothing, if the file is missing or empty. Throws UsageError unless
/// it holds results, all of the build and the kind of device that `present` has.
Results read_earlier_results(const bench::Registry& registry, const std::string& path,
                             const Run& present);

}  // namespace gpumalloc::driver
