#pragma once

#include <span>
#include <string>
#include <string_view>

#include "apps/gpumalloc-bench/report/record.hpp"
#include "bench/registry.hpp"

namespace gpumalloc::driver {

/// As docs/results.schema.json describes. Each run and each result is one line.
std::string results_json(const Results& results);

// The parts of that document, for a file that grows. Commas go between the lines.
inline constexpr std::string_view results_opening = "\n  \"results\": [";
inline constexpr std::string_view results_closing = "\n  ]\n}\n";
inline constexpr std::string_view line_start = "\n    ";
std::string line_of(const Run& run);
std::string line_of(const Record& record);

/// What `list --json` writes.
std::string catalogue_json(const bench::Registry& registry,
                           std::span<const simt::DeviceInfo> devices);

}  // namespace gpumalloc::driver
