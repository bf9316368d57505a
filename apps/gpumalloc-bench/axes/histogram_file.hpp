#pragma once

#include <cstddef>
#include <string>

#include "bench/options.hpp"

namespace gpumalloc::driver {

inline constexpr std::size_t most_histogram_sizes = 100'000;

/// Reads a sheet of sizes, each within `limits`, and their counts. Throws bench::BadFile.
bench::SizeHistogram read_histogram(const std::string& path, bench::SizeRange limits);

}  // namespace gpumalloc::driver
