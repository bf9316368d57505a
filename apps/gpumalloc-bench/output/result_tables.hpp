#pragma once

#include <string>
#include <vector>
#include "apps/gpumalloc-bench/output/case_columns.hpp"

namespace gpumalloc::driver {

/// A table for each workload on each kind of device.
std::vector<Table> result_tables(const ResultFile& file);

/// For the results of one `program_subject`: what it asks for, the allocators ranked, the kernels
/// that changed most, and the advice.
std::vector<Table> program_tables(const Section& section);

/// The one that `--pivot` means, of those that the results have. Throws UsageError.
std::string find_figure(const ResultFile& file, const std::string& typed);
/// One figure, with a row for each case and a column for each allocator or strategy. There is a
/// table for each workload on each kind of device that has the figure. With `exact`, numbers are
/// whole and bare.
std::vector<Table> pivot_tables(const ResultFile& file, const std::string& figure, bool exact);

}  // namespace gpumalloc::driver
