#pragma once

#include <cstdint>
#include <string>

namespace gpumalloc::driver {

enum class Format : std::uint8_t { json, csv, markdown };

/// One of `--json`, `--csv` and `--md`, as given.
struct OutputRequest {
  Format format = Format::json;
  std::string flag;
  std::string path;
};

}  // namespace gpumalloc::driver
