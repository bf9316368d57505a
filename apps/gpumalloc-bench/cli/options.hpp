#pragma once

#include <cstdint>
#include <string>
#include <vector>
#include "apps/gpumalloc-bench/plan/values.hpp"
#include "bench/registry.hpp"

// The one table of options, for the command line and for sweep files. An option is kept as text
// until the part that needs it parses it.
namespace gpumalloc::driver {

enum class Shape : std::uint8_t { flag, one, list, output_path, input_paths, graphs };

/// Where a sweep file may have it: anywhere, in its defaults, or nowhere.
enum class Scope : std::uint8_t { grid, sweep, command_line };

struct OptionSpec {
  std::string name;
  std::string_view commands;  ///< Those that take it, with spaces.
  Shape shape = Shape::flag;
  Scope scope = Scope::command_line;
  std::string_view type;
  std::string help;
  char short_name = 0;
  std::string axes_heading;  ///< In the help. Empty unless it is an axis.

  /// `-s,--size`.
  [[nodiscard]] std::string flags() const;
};

std::vector<OptionSpec> options_of(const bench::Registry& registry, std::string_view command);

/// For people: `64`, or `100k; 2048 on the CPU`.
std::string defaults_of(const bench::Option& option);

}  // namespace gpumalloc::driver
