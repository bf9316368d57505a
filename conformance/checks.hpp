#pragma once

#include <vector>

#include "bench/registry.hpp"

namespace gpumalloc::conformance {

/// The suite behind `verify`: the rules that every backend keeps, on either executor.
std::vector<bench::Check> checks();

}  // namespace gpumalloc::conformance
