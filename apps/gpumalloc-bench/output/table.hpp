#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace gpumalloc::driver {

using Row = std::vector<std::string>;

/// Plain text throughout: each way of drawing it does its own escaping.
struct Table {
  enum class Align : std::uint8_t { left, right };

  struct Column {
    std::string heading;
    Align align = Align::left;
  };

  std::string title;
  std::vector<Column> columns;
  std::vector<Row> rows;
  std::vector<std::string> notes;
  std::vector<std::string> summary;  ///< The conclusion. A line that starts with blanks is an item.

  [[nodiscard]] std::vector<Row> with_headings() const;
  /// Adds a sign to a cell, and its meaning to the notes unless they have it.
  void mark(std::string& cell, std::string_view sign, std::string_view meaning);
};

std::string draw_text(std::span<const Table> tables);
std::string draw_markdown(std::span<const Table> tables);
/// For the package booktabs.
std::string draw_latex(std::span<const Table> tables);

}  // namespace gpumalloc::driver
