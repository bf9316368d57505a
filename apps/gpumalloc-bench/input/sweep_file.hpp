#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "bench/registry.hpp"

namespace gpumalloc::driver {

/// The backends that a grid leaves out, whichever are asked for.
inline constexpr std::string_view exclude_key = "exclude";

/// An option's value, as it would be typed in the working directory.
struct Entry {
  std::string text;
  /// For messages: `sweep.json:7:5: grids[1].size`. Empty for the command line.
  std::string place;
};

/// By long option name.
using Entries = std::map<std::string, Entry, std::less<>>;

struct SweepFile {
  struct Section {
    Entries entries;
    std::string place;
  };

  Entries defaults;
  std::vector<Section> grids;  ///< Never empty.
};

/// Checks the syntax, the keys and the types, but not the values. Throws UsageError.
SweepFile read_sweep_file(const bench::Registry& registry, const std::string& path);

}  // namespace gpumalloc::driver
