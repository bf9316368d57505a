#pragma once

#include <span>
#include <string>

#include "bench/registry.hpp"

namespace gpumalloc::driver {

/// What `list --json` writes.
std::string catalogue_json(const bench::Registry& registry,
                           std::span<const simt::DeviceInfo> devices);

}  // namespace gpumalloc::driver
