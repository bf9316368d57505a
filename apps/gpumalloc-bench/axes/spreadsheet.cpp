#include "apps/gpumalloc-bench/axes/spreadsheet.hpp"

#include <algorithm>
#include <cctype>

#include "apps/gpumalloc-bench/support/text.hpp"
#include "bench/inputs/comments.hpp"
#include "bench/inputs/text_file.hpp"

namespace gpumalloc::driver {
namespace {

constexpr std::size_t npos = std::string_view::npos;
constexpr std::size_t most_bytes = std::size_t{16} << 20;
constexpr std::string_view blanks = " \t\x1a";

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

/// The no-break spaces of UTF-8, and then Latin-1's, become plain ones.
std::string with_plain_spaces(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    std::size_t length = 0;
    for (const std::string_view space : {"\xE2\x80\xAF", "\xC2\xA0", "\xA0"}) {
      if (text.starts_with(space)) length = space.size();
    }
    plain += length > 0 ? ' ' : text.front();
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return plain;
}

/// The place of the quote that closes a cell whose text starts at `from`.
std::size_t closing_quote(std::string_view text, std::size_t from) {
  for (std::size_t quote = text.find('"', from);; quote = text.find('"', quote + 2)) {
    if (quote == npos || !text.substr(quote + 1).starts_with('"')) return quote;
  }
}

/// A quote opens a cell only at its start, so that an inch mark does not.
bool ends_within_quotes(std::string_view line, bool starts_within) {
  std::size_t quote = starts_within ? closing_quote(line, 0) : 0;
  if (quote == npos) return true;
  for (quote += starts_within ? 1 : 0; (quote = line.find('"', quote)) != npos; ++quote) {
    if (quote > 0 && cell_delimiters.find(line[quote - 1]) == npos) continue;
    quote = closing_quote(line, quote + 1);
    if (quote == npos) return true;
  }
  return false;
}

/// Takes the cell, and its delimiter, off the front of `row`.
std::string take_cell(std::string_view& row, char delimiter) {
  row.remove_prefix(std::min(row.find_first_not_of(' '), row.size()));
  if (row.starts_with("=\"")) row.remove_prefix(1);  // A formula that keeps a number as text.
  std::string cell;
  if (const std::size_t close = row.starts_with('"') ? closing_quote(row, 1) : npos;
      close != npos) {
    cell = row.substr(1, close - 1);
    row.remove_prefix(close + 1);
  }
  const std::size_t end = std::min(row.find(delimiter), row.size());
  cell += row.substr(0, end);
  row.remove_prefix(std::min(end + 1, row.size()));
  std::string_view text = trimmed(cell);
  if (text.starts_with('\'')) text.remove_prefix(1);  // Likewise.
  return std::string(text);
}

bool is_grouped(std::string_view digits, char mark) {
  const std::vector<std::string_view> groups = split(digits, mark);
  const auto has_three = [](std::string_view group) { return group.size() == 3; };
  return groups.size() > 1 && !groups[0].empty() && groups[0].size() <= 3 && groups[0][0] != '0' &&
         std::all_of(groups.begin() + 1, groups.end(), has_three);
}

}  // namespace

std::vector<SheetRow> read_rows(const std::string& path) {
  bench::TextFile file(path);
  std::vector<SheetRow> rows;
  std::size_t bytes = 0;
  bool within_quotes = false;
  while (const auto raw = file.next_line()) {
    bytes += raw->size() + 1;
    if (bytes > most_bytes) file.refuse("the file is past the limit of " + bytes_text(most_bytes));
    const std::string line = with_plain_spaces(*raw);
    if (within_quotes) {
      rows.back().text.append(" ").append(line);
    } else if (const std::string_view text = trimmed(line); text.empty()) {
      continue;
    } else if (bench::is_hash_comment(text)) {
      rows.push_back({file.line_number(), std::string(text.substr(1)), true});
      continue;
    } else {
      rows.push_back({file.line_number(), line});
    }
    within_quotes = ends_within_quotes(line, within_quotes);
  }
  if (within_quotes) throw bench::BadFile(path, rows.back().line, "a quote is never closed");
  return rows;
}

Cells split_cells(std::string_view row, char delimiter) {
  Cells cells;
  while (!row.empty()) cells.push_back(take_cell(row, delimiter));
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

bool looks_numeric(std::string_view cell) {
  const std::size_t first = cell.find_first_not_of("+-.<>=( ");
  return first != npos && std::isdigit(static_cast<unsigned char>(cell[first])) != 0;
}

ShownNumber::ShownNumber(std::string_view cell) {
  if (cell.starts_with('+')) cell.remove_prefix(1);
  const std::size_t end = std::min(cell.find_first_not_of("0123456789.,' _"), cell.size());
  digits = trimmed(cell.substr(0, end));
  rest = lower_case(cell.substr(end));
}

std::optional<char> ShownNumber::doubtful_mark() const {
  if (rest.starts_with('e')) return std::nullopt;
  for (const char mark : {',', '.'}) {
    if (digits.size() <= 7 && is_grouped(digits, mark)) return mark;
  }
  return std::nullopt;
}

std::string ShownNumber::plain() const {
  const std::size_t last = digits.find_last_of(",.");
  const bool has_decimals =
      last != npos && (rest.starts_with('e') || !is_grouped(digits, digits[last]));
  std::string whole = digits.substr(0, has_decimals ? last : npos);
  for (const char mark : {',', '.', '\'', ' ', '_'}) {
    if (is_grouped(whole, mark) && (!has_decimals || mark != digits[last])) std::erase(whole, mark);
  }
  return has_decimals ? whole + '.' + digits.substr(last + 1) : whole;
}

}  // namespace gpumalloc::driver
