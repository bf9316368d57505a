#pragma once

#include <array>
#include <cstddef>
#include <string_view>

namespace gpumalloc::bench {

/// The text by which cmake/CheckNames.cmake finds a unit's backends in its archive. Only the
/// compiler knows their names, and a machine that builds may be unable to run what it built.
template <class... Allocators>
consteval auto backend_names() {
  constexpr std::string_view prefix = "\ngpumalloc-backends:";
  std::array<char, prefix.size() + (0 + ... + (Allocators::info.name.size() + 1)) + 1> text{};
  std::size_t end = 0;
  const auto append = [&](std::string_view part) {
    for (const char letter : part) text[end++] = letter;
  };
  append(prefix);
  ((append(Allocators::info.name), append(",")), ...);
  return text;
}

}  // namespace gpumalloc::bench
