#pragma once

#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>

#include "simt/device.hpp"

namespace gpumalloc::testing {

/// Only that the machine has no GPU, and not even that with GPUMALLOC_REQUIRE_GPU=1. A GPU that
/// cannot be opened fails its tests.
inline std::optional<std::string> reason_to_skip_gpu() {
  const char* required = std::getenv("GPUMALLOC_REQUIRE_GPU");
  if (required != nullptr && *required != '\0' && std::string_view(required) != "0") return {};
  try {
    simt::list_gpus();
  } catch (const simt::NoGpu& reason) {
    return reason.what();
  }
  return {};
}

}  // namespace gpumalloc::testing

#define SKIP_WITHOUT_GPU() \
  if (const auto reason = gpumalloc::testing::reason_to_skip_gpu()) GTEST_SKIP() << *reason
