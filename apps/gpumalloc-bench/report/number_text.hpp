#pragma once

#include <optional>
#include <string>
#include <string_view>

// Numbers as tables show them.
namespace gpumalloc::driver {

inline constexpr std::string_view not_measured = "-";

/// At least three significant digits from 0.1 up, and never an exponent.
std::string number_text(std::optional<double> value);

/// In the unit that the metric's name implies: `93.2%`, `1.50MiB`, `12.5`, `1133`.
std::string metric_text(std::string_view name, double value);

}  // namespace gpumalloc::driver
