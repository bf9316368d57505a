#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "apps/gpumalloc-bench/stored/results.hpp"

namespace gpumalloc::driver {

/// A result's `json` is most of the memory, and only writing it again needs that.
enum class Keep : std::uint8_t { whole, summaries };

/// Reads a results file, plain or gzipped. Throws a UsageError that names the file and the cause.
StoredResults read_results(const std::string& path, Keep keep = Keep::whole);

/// The same for a document in memory, which messages call `name`.
StoredResults parse_results(std::string_view document, std::string_view name);

}  // namespace gpumalloc::driver
