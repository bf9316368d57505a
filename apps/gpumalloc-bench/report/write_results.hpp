#pragma once

#include <string>

#include "apps/gpumalloc-bench/report/outputs.hpp"
#include "apps/gpumalloc-bench/report/record.hpp"

namespace gpumalloc::driver {

std::string render_results(const Results& results, Format format);

/// Writes every output, and the table if standard output is free. False if any could not be
/// written; the results, which cannot be made again, are then kept elsewhere.
[[nodiscard]] bool write_results(const Results& results, const Outputs& outputs);

}  // namespace gpumalloc::driver
