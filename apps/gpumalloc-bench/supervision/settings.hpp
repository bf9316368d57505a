#pragma once

#include <optional>
#include <string_view>

#include "simt/device.hpp"

namespace gpumalloc::driver {

/// Where jobs run, and for how long.
struct Supervision {
  std::optional<simt::Executor> executor;  ///< Without one, a GPU if there is one.
  int device = 0;
  double timeout_seconds = 60;
  /// Jobs run in this process, where a profiler looks for them, and nothing can time them out.
  bool profile = false;
};

constexpr std::string_view executor_name(simt::Executor executor) {
  return executor == simt::Executor::gpu ? "gpu" : "cpu";
}

}  // namespace gpumalloc::driver
