#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "bench/options.hpp"

namespace gpumalloc::driver {

inline constexpr std::uint64_t most_cases = 100'000;
/// Repeats cost time before they are found to be repeats.
inline constexpr std::uint64_t most_cases_with_repeats = 5 * most_cases;
inline constexpr std::string_view rmat_prefix = "rmat:";

/// An option's value, as it would be typed in the working directory.
struct Entry {
  std::string text;
  std::string place;  ///< For messages: `--size`, or `sweep.json:7:5: grids[1].size`.
  bool is_from_file = false;
};

/// By the option's long name.
struct Entries : std::map<std::string, Entry, std::less<>> {
  /// Null if it was not given.
  [[nodiscard]] const Entry* get(std::string_view name) const {
    const auto found = find(name);
    return found != end() ? &found->second : nullptr;
  }
  [[nodiscard]] Entry get_or(std::string_view name, std::string usual) const {
    const Entry* given = get(name);
    return given != nullptr ? *given : Entry{std::move(usual)};
  }
};

using Values = std::vector<bench::Value>;

// Each parser throws a UsageError about the entry's place.

/// `100k` is 100,000; also `3.2M` and `2^20`.
std::uint64_t parse_count(const Entry& entry, std::uint64_t least, std::uint64_t most);
/// From 0 to `most`, optionally followed by `unit`.
double parse_real(const Entry& entry, std::string_view unit, double most);
/// A list of values and series, in order and without repeats. More than `most_cases` are refused.
Values parse_axis(const bench::Option& option, const Entry& list);

/// A comma parts the values of a list, but people also write commas within numbers, as in `4,096`
/// or `1,5M`. One with a space after it is never taken for that.
void refuse_ambiguous_commas(const bench::Option& option, const Entry& entry);
/// Makes one list of values that were given apart, so that no two can be taken for one number.
std::string join_values(std::span<const std::string> values);

/// As `parse_axis` reads it, without units: `100000`, `16-4096`, `16x16`. For a value from a file
/// it is a digest of the contents, after `histogram:` or `file:`. Equal values have equal texts.
std::string value_text(const bench::Value& value);
/// The file that a value was read from, as typed; else empty.
std::string path_of(const bench::Value& value);

}  // namespace gpumalloc::driver
