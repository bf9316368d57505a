#pragma once

#include <cstddef>
#include <string>

#include "bench/options.hpp"

namespace gpumalloc::bench {

inline constexpr std::size_t most_histogram_sizes = 100'000;

struct HistogramFile {
  SizeHistogram histogram;
  std::string summary;  ///< What was read, and from which columns.
};

/// Reads sizes, each within `limits`, with their counts or one to a request. Throws BadFile.
HistogramFile read_histogram(const std::string& path, SizeRange limits);

}  // namespace gpumalloc::bench
