#pragma once

#include <string>
#include <vector>
#include "apps/gpumalloc-bench/output/case_columns.hpp"
#include "apps/gpumalloc-bench/results/compare.hpp"

namespace gpumalloc::driver {

/// For each pairing: the unmatched cases, the changes, the statuses, and last the counts.
std::vector<Table> comparison_tables(const Comparison& comparison, const InputVersions& versions,
                                     bool show_all);

/// It has every case, changed or not.
std::string comparison_json(const Comparison& comparison);

// Names for programs: `no_longer_ok`, `alloc_us`.
std::string key_of(std::string_view standing);
std::string key_of(const Figure& figure);

}  // namespace gpumalloc::driver
