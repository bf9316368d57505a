#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The text that spreadsheets save, in whatever locale.
namespace gpumalloc::driver {

struct SheetRow {
  std::uint64_t line = 0;
  std::string text;
  bool is_comment = false;  ///< `text` is what follows the `#`.
};

/// Without blank lines. A cell in quotes may span lines. Throws bench::BadFile.
std::vector<SheetRow> read_rows(const std::string& path);

/// In the order in which to try them. A blank stands for any run of blanks.
inline constexpr std::string_view cell_delimiters = "\t;|, ";

using Cells = std::vector<std::string>;

/// Unquoted and trimmed, up to the last that is not empty.
Cells split_cells(std::string_view row, char delimiter);

/// Whether the cell starts as a number does, right or wrong.
bool looks_numeric(std::string_view cell);

/// A number as a cell shows it, such as `1,024.00` or `4 KiB`.
struct ShownNumber {
  std::string digits;  ///< With the marks among them.
  std::string rest;    ///< A unit or an exponent.

  explicit ShownNumber(std::string_view cell);

  /// The mark of a number such as `1,024` or `1.024`, which may be of thousands or of decimals.
  [[nodiscard]] std::optional<char> doubtful_mark() const;
  /// `digits` with no marks but a decimal point. A doubtful mark is taken to be of thousands.
  [[nodiscard]] std::string plain() const;
};

}  // namespace gpumalloc::driver
