#include "bench/inputs/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <utility>

namespace gpumalloc::bench {
namespace {

/// The rarer a character is within a cell, the earlier it comes.
constexpr std::string_view separators = "\t;|, ";
constexpr char no_separator = '\n';

std::size_t filled(const Cells& cells) {
  return cells.size() - static_cast<std::size_t>(std::ranges::count_if(cells, &std::string::empty));
}

/// Up to the last cell that is not empty.
std::size_t width_of(const Cells& cells) {
  std::size_t width = cells.size();
  while (width > 0 && cells[width - 1].empty()) --width;
  return width;
}

bool may_be_data(std::string_view cell) { return cell.find_first_of("0123456789") <= 1; }

struct Start {
  std::vector<Row> rows;
  std::vector<Row> comments;

  Start(TextFile& file, char separator) {
    file.rewind();
    for (Row row; rows.size() < sampled_rows && read_row(file, separator, row);) {
      (row.is_comment ? comments : rows).push_back(row);
      if (row.line != file.line_number() && !row.fault.empty()) break;
    }
  }

  /// A title may pass for headings too, so they are the last such row before the table begins.
  [[nodiscard]] const Row* headings(Table::HeadingTest are_headings) const {
    const Row* found = nullptr;
    for (const Row& row : rows) {
      const Cells& cells = row.cells;
      const auto numbers = static_cast<std::size_t>(std::ranges::count_if(cells, is_number));
      const bool fits = found && filled(found->cells) > 1 && found->cells.size() == cells.size();
      if (numbers == 0 && are_headings(cells, std::min(&row + 1, &rows.back())->cells)) {
        found = &row;
      } else if (fits || numbers == filled(cells) || (numbers > 1 && is_number(cells.front()))) {
        break;
      }
    }
    return found;
  }
};

/// The one between the headings, or else the first that parts most rows.
char find_separator(TextFile& file, Table::HeadingTest are_headings) {
  char commonest = no_separator;
  for (const char separator : separators) {
    const Start start(file, separator);
    const auto is_parted = [&](const Row& row) {
      const bool has_unit = separator == blanks && row.cells.size() == 2 &&
                            is_number(row.cells[0]) && bytes_in(lowered(row.cells[1])) > 0;
      return filled(row.cells) > 1 && !has_unit && row.cells[0].find('"') == std::string::npos;
    };
    const Row* const headings = start.headings(are_headings);
    if (headings && separator != blanks && is_parted(*headings)) return separator;
    if (start.rows.empty() || commonest != no_separator) continue;
    // The earlier half may be titles, and nearly any title has blanks.
    const auto later = std::span(start.rows).subspan((start.rows.size() - 1) / 2);
    const auto lead = 2 * std::ranges::count_if(later, is_parted) - std::ssize(later);
    if (lead > 0 || (lead == 0 && separator != blanks)) commonest = separator;
  }
  return commonest;
}

}  // namespace

Table::Table(TextFile& file, HeadingTest are_headings)
    : file_(file), separator_(find_separator(file, are_headings)) {
  const Start start(file, separator_);
  file.stop_keeping();
  const Row* const headings = start.headings(are_headings);
  if (headings) headings_ = *headings;
  for (const Row& row : start.rows) {
    const bool is_lone_text = sample_.empty() && separator_ != no_separator &&
                              filled(row.cells) == 1 &&
                              std::ranges::none_of(row.cells, may_be_data);
    if (&row == &start.rows.back() && !row.fault.empty()) file.refuse(row.line, row.fault);
    if (headings ? &row < headings : is_lone_text) {
      add_note(row);
      if (filled(row.cells) >= filled(headings_.cells)) doubtful_line_ = row.line;
    } else if (&row != headings) {
      sample_.push_back(row);
    }
  }
  if (sample_.empty()) return;
  for (const Row& comment : start.comments) {
    if (comment.line > sample_.front().line) break;
    add_note(comment);
    if (!headings) try_as_headings(comment, are_headings);
  }

  find_columns();
  for (const Row& comment : start.comments) {
    if (comment.line > headings_.line) accept(comment);
  }
  std::erase_if(sample_, [&](const Row& row) { return !accept(row); });
}

void Table::find_columns() {
  const Cells& names = headings_.cells;
  const std::size_t most = names.empty() ? sample_.front().cells.size() : width_of(names);
  for (std::size_t column = 0; column < most; ++column) {
    const auto fills = [&](const Row& row) {
      return column < row.cells.size() && !row.cells[column].empty();
    };
    if (fills(headings_) || std::ranges::any_of(sample_, fills)) columns_.push_back(column);
  }
}

void Table::add_note(const Row& note) {
  Words& words = notes_.emplace_back(Note{note.line, {}}).words;
  for (const std::string& cell : note.cells)
    std::ranges::move(words_of(cell), std::back_inserter(words));
}

/// As NumPy and SNAP write them: `# count,size`, or `# columns: count size`.
void Table::try_as_headings(const Row& comment, HeadingTest are_headings) {
  const Cells& below = sample_.front().cells;
  const std::string& text = comment.cells.front();
  for (const char separator : separators) {
    Row row{.line = comment.line};
    split_cells(text.substr(text.find(": ") + 1), separator, row);
    if (width_of(row.cells) < width_of(below) || width_of(row.cells) > below.size()) continue;
    if (std::ranges::any_of(row.cells, is_number) || !are_headings(row.cells, below)) continue;
    headings_ = std::move(row);
    return;
  }
}

/// False for a comment, and for the headings over again.
bool Table::accept(const Row& row) {
  const std::size_t width = columns_.empty() ? 0 : columns_.back() + 1;
  if (row.is_comment) {
    Row parted;
    split_cells(row.cells.front(), separator_, parted);
    if (parted.cells.size() == width && !row.cells[0].starts_with(' ')) doubtful_line_ = row.line;
    return false;
  }
  if (!row.fault.empty()) file_.refuse(row.line, row.fault);
  if (row.cells == headings_.cells) {
    doubtful_line_ = row.line;
    return false;
  }
  const Row& first = sample_.front();
  const bool fits = row.cells.size() >= width && width_of(row.cells) <= width;
  // A comma within a number may push out a last cell that is empty.
  if (fits && (separator_ != ',' || row.cells.size() == first.cells.size())) return true;
  const Row& model = fits || headings_.cells.empty() ? first : headings_;
  file_.refuse(row.line, fmt::format("this row has {}, but line {} has {}; give every row the same "
                                     "columns, with no separator in a number",
                                     counted(row.cells.size(), "cell", "cells"), model.line,
                                     fits ? first.cells.size() : width));
}

std::optional<std::size_t> Table::column(Fit fit, const std::string& plain) const {
  const Cells& names = headings_.cells;
  const auto best = std::ranges::max_element(names, {}, fit);
  if (best == names.end() || fit(*best) == 0) return std::nullopt;
  const auto tie = std::ranges::find(best + 1, names.end(), fit(*best), fit);
  if (tie == names.end()) return best - names.begin();
  file_.refuse(headings_.line,
               fmt::format("both {} and {} may be the {}; head only one of them '{}'",
                           excerpt(*best), excerpt(*tie), plain, plain));
}

const Row* Table::next_row() {
  if (given_ < sample_.size()) return &sample_[given_++];
  while (!sample_.empty() && read_row(file_, separator_, row_)) {
    if (accept(row_)) return &row_;
  }
  return nullptr;
}

std::string Table::name_of(std::size_t column) const {
  const bool is_named = column < headings_.cells.size() && !headings_.cells[column].empty();
  return is_named ? excerpt(headings_.cells[column]) : fmt::format("column {}", column + 1);
}

}  // namespace gpumalloc::bench
