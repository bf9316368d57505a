#pragma once

#include <string>

#include "bench/registry.hpp"

namespace gpumalloc::driver {

/// The options that run this case alone.
std::string case_arguments(const bench::Case& spec);

}  // namespace gpumalloc::driver
