#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "apps/gpumalloc-bench/stored/results.hpp"

namespace gpumalloc::driver {

bool is_floor(const StoredResult& result);

/// For each result of one file, the index of its floor, which is of its own kind of device. Of
/// several results of that floor it is the last one before it, else the first. A floor is its own.
std::vector<std::optional<std::size_t>> find_floors(const StoredResults& stored);

/// Gives the result the ratios that a run with this floor would have given it.
void rebase_ratios(StoredResult& result, const StoredResult& floor);

}  // namespace gpumalloc::driver
