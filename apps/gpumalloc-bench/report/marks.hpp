#pragma once

#include <string>
#include <string_view>

// The signs that follow a backend's name in a table.
namespace gpumalloc::driver {

struct Mark {
  std::string_view sign;
  std::string_view meaning;

  [[nodiscard]] std::string note() const { return std::string(sign).append(" ").append(meaning); }
};

inline constexpr Mark reimplementation_mark{
    "*", "A reimplementation of the published design, not its authors' code."};
inline constexpr Mark external_mark{"§", "Outside code, run through an adapter."};
inline constexpr Mark fallback_mark{"†",
                                    "Requests went to a fallback heap, whose time is included."};

}  // namespace gpumalloc::driver
