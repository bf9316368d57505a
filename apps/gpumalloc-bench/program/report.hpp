#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>
#include "apps/gpumalloc-bench/results/result.hpp"

namespace gpumalloc::driver {

/// What the library reported of one run, over all its processes.
struct Report {
  /// Throws if the text is not what the library writes.
  explicit Report(std::string_view text);

  std::optional<simt::DeviceInfo> device;  ///< Of the first launch. None if there was none.
  bool is_whole = true;                    ///< Every process that launched ran its exit handlers.
  std::string stopped;                     ///< Why the library ended the program.
  std::string cuda_error;
  std::uint64_t nulls = 0;
  std::uint64_t heap_bytes = 0;   ///< The largest.
  bool has_builtin_heap = false;  ///< Of that size too, beside the allocator's own.
  double relink_s = 0;
  std::vector<Kernel> timed;    ///< The slowest first.
  std::vector<Kernel> counted;  ///< The one with the most requests first.
  std::map<std::uint64_t, std::uint64_t> sizes;
};

}  // namespace gpumalloc::driver
