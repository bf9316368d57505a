#pragma once

#include <string_view>

// The parts of a results file, in their order. A file that grows, or is mended, depends on them.
namespace gpumalloc::driver {

/// The schema's number and a comma follow.
inline constexpr std::string_view schema_opening = "{\n  \"schema\": ";
inline constexpr std::string_view runs_opening = "\n  \"runs\": [";
inline constexpr std::string_view runs_closing = "\n  ],";
inline constexpr std::string_view results_opening = "\n  \"results\": [";
inline constexpr std::string_view results_closing = "\n  ]\n}\n";

/// Of each run and each result. Commas go between the lines.
inline constexpr std::string_view line_start = "\n    ";

}  // namespace gpumalloc::driver
