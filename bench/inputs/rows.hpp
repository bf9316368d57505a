#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "bench/inputs/text_file.hpp"

// Parts a file into rows of cells, at one separator and with the quotes of RFC 4180.
namespace gpumalloc::bench {

/// As a separator, any run of spaces and tabs.
inline constexpr char blanks = ' ';

using Cells = std::vector<std::string>;

struct Row {
  std::uint64_t line = 0;
  Cells cells;  ///< Unquoted and trimmed. A comment has one, with what follows its mark.
  bool is_comment = false;
  std::string_view fault;  ///< What is wrong with its quotes, if anything.
};

/// A spreadsheet's `#N/A` or `#DIV/0!` is no comment: passing over it would lose a row unnoticed.
bool is_comment(std::string_view text);

/// Returns false if the text ends within quotes.
bool split_cells(std::string_view text, char separator, Row& row);

/// Reads the next row that is not empty, or returns false at the end of the file.
bool read_row(TextFile& file, char separator, Row& row);

/// For ids and the counts in a header, which have no thousands marks. `what` names the cell.
std::uint64_t whole_number(const TextFile& file, const Row& row, std::size_t column,
                           std::string_view what);

/// Throws BadFile with `the WHAT 'CELL' CAUSE`, or with `the WHAT is missing`.
[[noreturn]] void refuse_cell(const TextFile& file, const Row& row, std::size_t column,
                              std::string_view what, std::string_view cause);

}  // namespace gpumalloc::bench
