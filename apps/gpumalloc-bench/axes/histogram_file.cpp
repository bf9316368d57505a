#include "apps/gpumalloc-bench/axes/histogram_file.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <span>
#include <vector>

#include "apps/gpumalloc-bench/axes/histogram_layout.hpp"
#include "apps/gpumalloc-bench/axes/values.hpp"
#include "apps/gpumalloc-bench/support/errors.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"
#include "bench/inputs/text_file.hpp"
#include "bench/inputs/whole_number.hpp"

namespace gpumalloc::driver {
namespace {

using bench::excerpt;

// Sizes are drawn with doubles, and most readers of JSON hold numbers in them.
constexpr std::uint64_t most_requests = std::uint64_t{1} << 53;

bool is_label_of_total(std::string_view cell) {
  const std::string label = lower_case(cell);
  return std::ranges::any_of(std::array{"total", "grand total", "sum"},
                             [&](const char* word) { return label.starts_with(word); });
}

class HistogramReader {
 public:
  HistogramReader(const std::string& path, bench::SizeRange limits)
      : path_(path), limits_(limits), rows_(read_rows(path)), layout_(find_layout(path, rows_)) {}

  bench::SizeHistogram read() {
    for (const SheetRow& row : data()) {
      line_ = row.line;
      if (!row.is_comment) add(split_cells(row.text, layout_.delimiter));
    }
    if (counts_.empty()) throw bench::BadFile(path_, 0, "no size has a count above zero");
    bench::SizeHistogram histogram{{}, path_};
    for (const auto& [size, count] : counts_) histogram.bins.push_back({size, count});
    return histogram;
  }

 private:
  [[noreturn]] void refuse(std::string_view cause) const {
    throw bench::BadFile(path_, line_, cause);
  }

  [[nodiscard]] std::span<const SheetRow> data() const {
    return std::span(rows_).subspan(layout_.first_row);
  }

  void add(Cells cells) {
    if (cells.empty() || cells == layout_.headings) return;
    cells.resize(std::max(cells.size(), layout_.width));
    if (is_total(cells)) return;
    if (std::ranges::any_of(std::span(cells).subspan(layout_.width), looks_numeric)) {
      refuse(layout_.headings.empty()
                 ? "there are more than two numbers; head two columns 'size' and 'count'"
                 : "a number stands beyond the headings");
    }
    // Excel's own histograms end with the row `More`, which is harmless if nothing is in it.
    if (lower_case(cells[layout_.size_column]) == "more" && count_of(cells) == 0) return;

    const std::uint64_t size = size_of(cells);
    const std::uint64_t count = count_of(cells);
    if (count == 0) return;
    if (count > most_requests - total_) refuse("the counts add up to more than 2^53");
    total_ += count;
    counts_[size] += count;
    if (counts_.size() > most_histogram_sizes) {
      refuse(formatted("there are more than {} different sizes", most_histogram_sizes));
    }
  }

  [[nodiscard]] bool is_total(const Cells& cells) {
    const std::string& size = cells[layout_.size_column];
    if (looks_numeric(size)) return false;
    return std::ranges::any_of(cells, is_label_of_total) ||
           (size.empty() && counts_.size() > 1 && count_of(cells) == total_);
  }

  std::uint64_t size_of(const Cells& cells) {
    return number(
        cells, layout_.size_column, "size", [&](const std::string& digits, std::string unit) {
          if (unit.empty()) unit = layout_.size_unit;
          if (unit.starts_with("byte")) unit.clear();
          return parse_bytes("the size", digits + unit, limits_.smallest, limits_.largest);
        });
  }

  std::uint64_t count_of(const Cells& cells) {
    return number(cells, layout_.count_column, "count",
                  [](const std::string& digits, const std::string& unit) {
                    return parse_count("the count", digits + unit, 0, most_requests);
                  });
  }

  /// `parse` takes plain digits and a unit.
  template <class Parse>
  std::uint64_t number(const Cells& cells, std::size_t column, std::string_view what, Parse parse) {
    const std::string& cell = cells[column];
    if (cell.empty()) refuse(formatted("the {} is missing", what));
    if (cell.front() == '-' && looks_numeric(cell))
      refuse(formatted("the {} {} is negative", what, excerpt(cell)));
    const ShownNumber shown(cell);
    if (const auto mark = shown.doubtful_mark(); mark && !marks_thousands(*mark, shown, column)) {
      refuse(formatted("the {} {} is ambiguous; save it without a thousands separator or decimals",
                       what, excerpt(cell)));
    }
    const auto whole = bench::whole_number(shown.plain() + shown.rest);
    const bool has_unit =
        std::ranges::all_of(shown.rest, [](char c) { return c >= 'a' && c <= 'z'; });
    if (!whole && (shown.digits.empty() || !has_unit || cell.size() > 40)) {
      refuse(formatted("the {} {} is not a whole number", what, excerpt(cell)));
    }
    try {
      return whole ? parse(std::to_string(*whole), "") : parse(shown.plain(), shown.rest);
    } catch (const UsageError& error) {
      refuse(error.what());
    }
  }

  bool marks_thousands(char mark, const ShownNumber& shown, std::size_t column) {
    // A spreadsheet whose decimal mark is the comma parts its cells with something else.
    if (layout_.delimiter == ',') return mark == ',';
    if (mark == '.' && layout_.delimiter != ';') return false;
    const bool has_unit =
        !shown.rest.empty() || (column == layout_.size_column && !layout_.size_unit.empty());
    return !has_unit && !all_end_in_zeros(column);
  }

  /// As a column of whole numbers does that is shown with three decimals.
  bool all_end_in_zeros(std::size_t column) {
    const auto [entry, is_new] = ends_in_zeros_.try_emplace(column);
    if (is_new) {
      entry->second = std::ranges::all_of(data(), [&](const SheetRow& row) {
        const Cells cells = split_cells(row.text, layout_.delimiter);
        return row.is_comment || column >= cells.size() || !looks_numeric(cells[column]) ||
               cells[column].ends_with(",000") || cells[column].ends_with(".000");
      });
    }
    return entry->second;
  }

  std::string path_;
  bench::SizeRange limits_;
  std::vector<SheetRow> rows_;
  HistogramLayout layout_;
  std::uint64_t line_ = 0;
  std::map<std::size_t, bool> ends_in_zeros_;
  std::map<std::uint64_t, std::uint64_t> counts_;
  std::uint64_t total_ = 0;
};

}  // namespace

bench::SizeHistogram read_histogram(const std::string& path, bench::SizeRange limits) {
  return HistogramReader(path, limits).read();
}

}  // namespace gpumalloc::driver
