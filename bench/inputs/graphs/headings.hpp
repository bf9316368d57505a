#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "bench/inputs/graphs/columns.hpp"

// The titles and headings above an edge list.
namespace gpumalloc::bench {

/// More are taken for edges between names, so that such a file is refused early.
inline constexpr std::size_t most_word_rows = 100;

struct WordRow {
  std::uint64_t line = 0;
  std::string text;
};

bool starts_with_word(const Columns& line);

/// The columns that hold an edge's ids.
struct Ends {
  std::size_t source = 0;
  std::size_t target = 1;

  bool operator==(const Ends&) const = default;
};

/// `edge` is the line below the rows, or a blank one. Throws BadFile, also if a row may be an edge.
Ends ends_under(const std::string& path, std::span<const WordRow> rows, std::string_view edge);

}  // namespace gpumalloc::bench
