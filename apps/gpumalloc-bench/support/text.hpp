#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "bench/text.hpp"

namespace gpumalloc::driver {

using bench::lower_case;
using bench::split;

std::string join(std::span<const std::string> pieces, std::string_view separator);
/// Replaces control characters with spaces, so that foreign text cannot break a line or a terminal.
std::string one_line(std::string_view text);
/// As a shell would read it back as one word.
std::string shell_word(std::string_view text);
/// Code points of UTF-8 text.
std::size_t display_width(std::string_view text);
/// `1 case`, `2 cases`.
std::string counted(std::size_t count, std::string_view noun);
/// As it would be typed, to the byte: `8GiB`, `7.2GiB`, `1000`.
std::string bytes_text(std::uint64_t bytes);

}  // namespace gpumalloc::driver
