#pragma once

#include <charconv>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>

namespace gpumalloc::bench {

/// Reads `12`, and what programs that hold it in a float write: `12.0`, `1.2E+01`. A number beyond
/// 64 bits gives the largest.
inline std::optional<std::uint64_t> whole_number(std::string_view text) {
  std::uint64_t number = 0;
  const auto [stop, error] = std::from_chars(text.begin(), text.end(), number);
  if (error == std::errc{} && stop == text.end()) return number;

  if (text.starts_with('+')) text.remove_prefix(1);
  double real = 0;
  const auto [real_stop, real_error] = std::from_chars(text.begin(), text.end(), real);
  if (real_error != std::errc{} || real_stop != text.end()) return std::nullopt;
  if (!std::isfinite(real) || real < 0 || std::trunc(real) != real) return std::nullopt;
  return real < 0x1p64 ? static_cast<std::uint64_t>(real)
                       : std::numeric_limits<std::uint64_t>::max();
}

}  // namespace gpumalloc::bench
