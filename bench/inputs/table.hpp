#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "bench/inputs/cells.hpp"
#include "bench/inputs/rows.hpp"

namespace gpumalloc::bench {

/// The rows at the start of a file from which its form is told.
inline constexpr std::size_t sampled_rows = 1000;

/// A table with one separator and rows of one width, perhaps under titles and a row of headings.
/// What its columns mean is left to the caller. Throws BadFile.
class Table {
 public:
  /// Whether `cells` are headings that the caller knows. `below` is the next row.
  using HeadingTest = bool (*)(const Cells& cells, const Cells& below);

  /// How well a heading fits a meaning. Zero is not at all.
  using Fit = int (*)(const std::string& heading);

  /// A title or a comment above the first row.
  struct Note {
    std::uint64_t line;
    Words words;
  };

  Table(TextFile& file, HeadingTest are_headings);

  /// Null at the end, and valid until the next call. It has a cell for each of the `columns`.
  const Row* next_row();

  [[nodiscard]] const TextFile& file() const { return file_; }
  /// A line feed if there is only one column.
  [[nodiscard]] char separator() const { return separator_; }
  [[nodiscard]] std::span<const Note> notes() const { return notes_; }
  /// Whether it has no headings that the caller knows.
  [[nodiscard]] bool is_bare() const { return headings_.cells.empty(); }
  [[nodiscard]] const Row& headings() const { return headings_; }
  /// The first rows, which `next_row` gives too.
  [[nodiscard]] std::span<const Row> sample() const { return sample_; }
  /// Those that have a heading, or anything in the sample.
  [[nodiscard]] std::span<const std::size_t> columns() const { return columns_; }
  /// The column whose heading fits best. A tie is refused, with `plain` as the heading to write.
  [[nodiscard]] std::optional<std::size_t> column(Fit fit, const std::string& plain) const;
  /// Its heading in quotes, or its number.
  [[nodiscard]] std::string name_of(std::size_t column) const;
  /// A line that was passed over, but could be a row if rows hold any text. Zero if none so far.
  [[nodiscard]] std::uint64_t doubtful_line() const { return doubtful_line_; }

 private:
  void find_columns();
  void add_note(const Row& note);
  void try_as_headings(const Row& comment, HeadingTest are_headings);
  bool accept(const Row& row);

  TextFile& file_;
  char separator_;
  std::vector<Note> notes_;
  Row headings_;
  std::vector<Row> sample_;
  std::vector<std::size_t> columns_;
  std::uint64_t doubtful_line_ = 0;
  std::size_t given_ = 0;  ///< Of the sample.
  Row row_;
};

}  // namespace gpumalloc::bench
