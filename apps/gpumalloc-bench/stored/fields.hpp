#pragma once

#include <cstddef>

#include "apps/gpumalloc-bench/stored/results.hpp"

namespace gpumalloc::driver {

// Each checks only the keys that it knows, and throws a BadDocument with the key's place.

StoredRun stored_run(const JsonPiece& piece, std::size_t index);
/// Without its `json`.
StoredResult stored_result(const JsonPiece& piece, std::size_t index);

}  // namespace gpumalloc::driver
