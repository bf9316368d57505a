#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "bench/options.hpp"

namespace gpumalloc::driver {

inline constexpr std::uint64_t most_cases = 100'000;
/// Repeats cost time before they are found to be repeats.
inline constexpr std::uint64_t most_cases_with_repeats = 5 * most_cases;
inline constexpr std::string_view rmat_prefix = "rmat:";

// Each parser throws a UsageError about the option.

/// `100k` is 100,000; also `3.2M` and `2^20`.
std::uint64_t parse_count(std::string_view option, std::string_view text, std::uint64_t least,
                          std::uint64_t most);
/// `4k` is 4,096; also `2^12`, and `7.2GiB`, which is rounded down to a byte.
std::uint64_t parse_bytes(std::string_view option, std::string_view text, std::uint64_t least,
                          std::uint64_t most);
/// From 0 to `most`, optionally followed by `unit`.
double parse_real(std::string_view option, std::string_view text, std::string_view unit,
                  double most);
/// A list of values and series, in order and without repeats. More than `most_cases` are refused.
std::vector<bench::Value> parse_axis(const bench::Option& option, std::string_view list);

/// As `parse_axis` reads it, without units: `100000`, `16-4096`, `16x16`. For a value from a file
/// it is a digest of the contents, after `histogram:` or `file:`. Equal values have equal texts.
std::string value_text(const bench::Value& value);
/// The file that a value was read from, as typed; else empty.
std::string path_of(const bench::Value& value);
/// `--size` for the option `size`.
std::string flag_of(const bench::Option& option);
/// With the short one, if there is one: `-s,--size`.
std::string flags_of(const bench::Option& option);
/// For people: `64`, or `100k; 2048 on the CPU`.
std::string defaults_of(const bench::Option& option);

}  // namespace gpumalloc::driver
