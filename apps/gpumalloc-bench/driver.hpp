#pragma once

#include <span>
#include <string>

#include "bench/registry.hpp"

namespace gpumalloc::driver {

/// The whole program; returns the exit code. Workers are copies of the running executable, so its
/// `main` must pass on every argument, and the same registry.
int drive(const bench::Registry& registry, std::span<const std::string> argv);

}  // namespace gpumalloc::driver
