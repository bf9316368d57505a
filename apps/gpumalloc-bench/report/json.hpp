#pragma once

#include <span>
#include <string>

#include "apps/gpumalloc-bench/report/record.hpp"
#include "bench/registry.hpp"

namespace gpumalloc::driver {

/// As docs/results.schema.json describes. Each run and each result is one line.
std::string results_json(const Results& results);

/// What `list --json` writes.
std::string catalogue_json(const bench::Registry& registry,
                           std::span<const simt::DeviceInfo> devices);

}  // namespace gpumalloc::driver
