#pragma once

#include <string>
#include <string_view>

// The signs that follow a name in a table.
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

/// For a path that has had several contents: with the start of the digest in a param's text.
inline std::string path_with_digest(std::string path, std::string_view param) {
  return path.append(" #").append(param.substr(param.find(':') + 1, 8));
}

}  // namespace gpumalloc::driver
