#include "bench/inputs/rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "bench/inputs/cells.hpp"

namespace gpumalloc::bench {
namespace {

constexpr unsigned most_lines_in_a_row = 1000;

/// DOS ends a file with Ctrl-Z.
bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\v' || c == '\f' || c == '\x1a'; }

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

/// Moves what stands between the quotes that `text` starts with to `cell`, if they are closed.
bool take_quoted(std::string_view& text, std::string& cell) {
  for (std::size_t close = 0; (close = text.find('"', 1)) != std::string_view::npos; cell += '"') {
    cell += text.substr(1, close - 1);
    text.remove_prefix(close + 1);
    if (text.starts_with('"')) continue;
    cell = std::string(trimmed(cell));
    return true;
  }
  return false;
}

}  // namespace

bool is_comment(std::string_view text) {
  text = trimmed(text);
  if (!text.starts_with('#')) return text.starts_with('%') || text.starts_with("//");
  const std::string_view word =
      text.substr(0, text.find_first_not_of("#ABCDEFGHIJKLMNOPQRSTUVWXYZ/0"));
  const std::string_view rest = text.substr(word.size());
  return word != "#N/A" && (word.size() < 4 || !(rest.starts_with('!') || rest.starts_with('?')));
}

bool split_cells(std::string_view text, char separator, Row& row) {
  row.cells.clear();
  row.fault = {};
  // NetworkX ends each edge with its attributes, as in `{'weight': 3, 'colour': 'red'}`.
  if (text.ends_with('}')) text = text.substr(0, std::min(text.find(" {'"), text.find(" {}")));
  const bool by_blanks = separator == blanks;
  const auto ends_cell = [&](char c) { return by_blanks ? is_blank(c) : c == separator; };
  for (;; text.remove_prefix(1)) {
    while (!text.empty() && is_blank(text[0]) && (by_blanks || text[0] != separator)) {
      text.remove_prefix(1);
    }
    if (by_blanks && (text.empty() || text.starts_with("# "))) return true;
    std::string& cell = row.cells.emplace_back();
    const bool is_quoted = text.starts_with('"');
    if (is_quoted && !take_quoted(text, cell)) {
      row.fault = "a quote is never closed";
      return false;
    }
    const std::string_view rest(text.begin(), std::ranges::find_if(text, ends_cell));
    if (is_quoted && !trimmed(rest).empty()) {
      row.fault = "text follows a closing quote; within quotes, write each quote twice";
    }
    cell += trimmed(rest);
    text.remove_prefix(rest.size());
    if (text.empty()) return true;
  }
}

bool read_row(TextFile& file, char separator, Row& row) {
  while (auto line = file.next_line()) {
    row.line = file.line_number();
    if (const std::string_view text = trimmed(*line); is_comment(text)) {
      row = {row.line, {std::string(text.substr(text.starts_with('/') ? 2 : 1))}, true, {}};
      return true;
    }
    row.is_comment = false;
    if (!split_cells(*line, separator, row)) {
      std::string text(*line);
      while (file.line_number() - row.line < most_lines_in_a_row && (line = file.next_line())) {
        if (split_cells(text.append("\n").append(*line), separator, row)) break;
      }
    }
    if (!row.fault.empty() || !std::ranges::all_of(row.cells, &std::string::empty)) return true;
  }
  return false;
}

std::uint64_t whole_number(const TextFile& file, const Row& row, std::size_t column,
                           std::string_view what) {
  const std::string_view cell = column < row.cells.size() ? row.cells[column] : std::string_view();
  std::uint64_t plain = 0;
  const auto [stop, error] = std::from_chars(cell.begin(), cell.end(), plain);
  if (error == std::errc{} && stop == cell.end()) return plain;

  const std::optional<Number> number = parse_number(cell);
  if (number && number->thousands_mark != 0) {
    refuse_cell(file, row, column, what, "is ambiguous; write it without a thousands separator");
  }
  const auto whole = number && number->unit.empty() ? number->whole() : std::nullopt;
  if (whole) return *whole;
  refuse_cell(file, row, column, what,
              number && number->value < 0 ? "is negative" : "is not a whole number");
}

void refuse_cell(const TextFile& file, const Row& row, std::size_t column, std::string_view what,
                 std::string_view cause) {
  if (column >= row.cells.size() || row.cells[column].empty()) {
    file.refuse(row.line, fmt::format("the {} is missing", what));
  }
  file.refuse(row.line, fmt::format("the {} {} {}", what, excerpt(row.cells[column]), cause));
}

}  // namespace gpumalloc::bench
