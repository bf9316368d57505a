#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "apps/gpumalloc-bench/report/record.hpp"
#include "bench/registry.hpp"

namespace gpumalloc::driver {

struct EarlierResults {
  Results results;
  std::vector<std::optional<std::size_t>> floors;  ///< For each record, the index of its floor.
};

/// What `--resume` goes on from: nothing, if the file is missing or empty. Throws UsageError unless
/// it holds results, all of the build and the kind of device that `present` has.
EarlierResults read_earlier_results(const bench::Registry& registry, const std::string& path,
                                    const Run& present);

}  // namespace gpumalloc::driver
