#include "bench/inputs/histogram.hpp"

#include <fmt/format.h>

#include <cmath>
#include <map>

#include "bench/inputs/table.hpp"

namespace gpumalloc::bench {
namespace {

// Sizes are drawn with doubles, and most readers of JSON hold numbers in them.
constexpr std::uint64_t most_requests = std::uint64_t{1} << 53;

/// Whether each word of the heading is among `known`, or only says what is being counted.
bool says_only(std::string_view heading, std::initializer_list<std::string_view> known) {
  Words words = words_of(heading);
  std::erase_if(words, [](const std::string& word) {
    return is_among(word, {"of", "in", "request", "requested", "alloc", "allocation", "malloc",
                           "call", "block", "object", "chunk", "buffer", "n", "num", "number"});
  });
  return !words.empty() && heading.find('%') == std::string_view::npos &&
         std::ranges::all_of(words, [&](const std::string& word) { return is_among(word, known); });
}

// The plain heading fits best, so that a user can always settle a tie.
int fit_of_size(const std::string& heading) {
  if (lowered(heading) == "size") return 2;
  return says_only(heading, {"size", "sizes", "length", "len", "b", "byte", "bytes", "nbytes", "kb",
                             "kib", "kbytes", "kilobytes", "mb", "mib", "mbytes", "megabytes", "gb",
                             "gib", "gigabytes"});
}

int fit_of_count(const std::string& heading) {
  if (lowered(heading) == "count") return 2;
  return is_among(lowered(heading), {"n", "count of size", "sum of count"}) ||
         says_only(heading, {"count", "counts", "frequency", "freq", "calls", "requests", "allocs",
                             "allocations", "mallocs", "occurrences", "qty", "quantity", "weight",
                             "hist", "histogram"});
}

bool is_label(std::string_view heading) {
  return says_only(heading, {"thread", "tid", "timestamp", "address", "ptr", "kernel", "id"});
}

bool has_digit(std::string_view cell) { return cell.find_first_of("0123456789") < cell.size(); }

bool are_headings(const Cells& cells, const Cells&) {
  return std::ranges::any_of(cells, fit_of_size) || std::ranges::any_of(cells, fit_of_count);
}

std::uint64_t requests_in(std::string_view unit) {
  if (unit == "k") return 1000;
  return unit == "m" ? 1'000'000 : 0;
}

/// A single letter is more likely something else.
bool is_large_unit(const std::string& word) { return word.size() > 1 && bytes_in(word) > 1; }

class HistogramReader {
 public:
  HistogramReader(TextFile& file, SizeRange limits)
      : file_(file), table_(file, are_headings), limits_(limits) {}

  HistogramFile read() && {
    if (table_.sample().empty()) file_.refuse(0, "no row has a size");
    table_.is_bare() ? take_first_columns() : take_headed_columns();
    for (const Table::Note& note : table_.notes()) check(note);
    while (const Row* row = table_.next_row()) add(*row);
    if (line_of_sums_ != 0) {
      file_.refuse(line_of_sums_, "this is the sum of the rows above; delete it, or move it up");
    }
    if (bins_.empty()) file_.refuse(0, "no size has a count above zero");
    if (bytes_ == 0) file_.refuse(0, "every size with a count is 0, which makes no request");

    SizeHistogram histogram{{}, file_.path()};
    for (const auto& [size, count] : bins_) histogram.bins.push_back({size, count});
    const double mean =
        static_cast<double>(std::round(10 * bytes_ / static_cast<long double>(requests_))) / 10;
    const std::string counts = count_ ? "counts from " + table_.name_of(*count_) : "one to a row";
    return {histogram, fmt::format("{} of {}, with a mean of {:.1f} bytes (sizes from {}, {})",
                                   counted(requests_, "request", "requests"),
                                   counted(bins_.size(), "size", "sizes"), mean,
                                   table_.name_of(size_), counts)};
  }

 private:
  [[noreturn]] void refuse(const Row& row, std::size_t column, std::string_view cause) const {
    const std::string_view other = column == count_ ? "count" : "cell";
    refuse_cell(file_, row, column, column == size_ ? "size" : other, cause);
  }

  /// Whether `test` holds for any cell of the column in the sample.
  bool any_cell(std::size_t column, bool (*test)(std::string_view)) {
    return std::ranges::any_of(table_.sample(), [&](auto& row) { return test(row.cells[column]); });
  }

  void take_first_columns() {
    const Row& first = table_.sample().front();
    size_ = table_.columns()[0];
    if (table_.columns().size() > 1) count_ = table_.columns()[1];
    if (parse_number(first.cells[size_])) return;
    refuse(first, size_, "is no number, nor a known heading; head the columns 'size' and 'count'");
  }

  void take_headed_columns() {
    const Row& row = table_.headings();
    const auto size = table_.column(fit_of_size, "size");
    if (!size) file_.refuse(row.line, "no heading is understood as the size; write 'size'");
    size_ = *size;
    count_ = table_.column(fit_of_count, "count");
    for (const auto& word : words_of(row.cells[size_])) unit_ = std::max(unit_, bytes_in(word));
    // Without counts each row is one request, so other numbers may only tell requests apart.
    for (const std::size_t column : table_.columns()) {
      if (count_ || column == size_ || is_label(row.cells[column])) continue;
      if (!any_cell(column, has_digit)) continue;
      file_.refuse(row.line, table_.name_of(column) + " is not understood; head it 'count' if it " +
                                 "has each size's requests, or delete it if a row is one request");
    }
  }

  /// A title such as `Sizes in KB` changes every number below it. `An 8 GiB heap` does not.
  void check(const Table::Note& note) const {
    const Words& words = note.words;
    for (auto word = words.begin(); word != words.end(); ++word) {
      const bool is_amount = word != words.begin() && is_number(*(word - 1));
      const bool is_unit = is_large_unit(*word) || is_among(*word, {"bits", "words", "pages"});
      const bool names_unit = is_among(*word, {"unit", "units"}) && words.back() != "bytes";
      const bool puts_count_first = table_.is_bare() && count_ &&
                                    is_among(*word, {"count", "counts"}) &&
                                    std::any_of(word, words.end(), fit_of_size);
      if ((unit_ == 0 && ((is_unit && !is_amount) || names_unit)) || puts_count_first ||
          is_among(*word, {"cumulative", "thousands", "millions", "log2"})) {
        file_.refuse(note.line, excerpt(*word) + " may change what the numbers mean; delete this " +
                                    "line, and head the columns as in 'size (KiB)' and 'count'");
      }
    }
  }

  /// Refuses a further cell that may change what the row means. Returns whether one says `Total`.
  [[nodiscard]] bool check_labels(const Row& row) const {
    bool says_total = false;
    for (const std::size_t column : table_.columns()) {
      const std::string label = lowered(row.cells[column]);
      says_total |= label.ends_with("total") || is_among(label, {"total:", "totals", "sum"});
      if (column == size_ || column == count_) continue;
      if (table_.is_bare() && parse_number(label)) {
        refuse(row, column, "is a third number; head two columns 'size' and 'count'");
      }
      if (is_large_unit(label) || is_among(label, {"free", "dealloc"})) {
        refuse(row, column, "is not understood; list only requests, and write a unit as in '4KiB'");
      }
    }
    return says_total;
  }

  std::uint64_t number(const Row& row, std::size_t column) {
    const std::string& cell = row.cells[column];
    const Number shown = parse_number(cell).value_or(Number{.unit = "?"});
    std::uint64_t scale = column == size_ ? std::max<std::uint64_t>(unit_, 1) : 1;
    if (!shown.unit.empty()) scale = (column == size_ ? bytes_in : requests_in)(shown.unit);
    // `4,096` between commas looks like two cells.
    const bool is_cut = table_.separator() == ',' && column > 0 && cell.size() == 3 &&
                        cell[0] == '0' && cell[1] != '.';
    if (is_cut || (shown.may_have_decimals && (scale != 1 || !marks_thousands(shown, column)))) {
      refuse(row, column, "is ambiguous; save it without a thousands separator or decimals");
    }
    if (const auto whole = shown.whole(scale); whole && scale != 0) return *whole;
    refuse(row, column, shown.value < 0 ? "is negative" : "is not a whole number");
  }

  /// Spreadsheets part cells with semicolons where the comma is the decimal mark. Whole numbers
  /// that are shown with three decimals all end in zeros.
  bool marks_thousands(const Number& shown, std::size_t column) {
    if (shown.thousands_mark != (table_.separator() == ';' ? '.' : ',')) return false;
    if (table_.is_bare() && !count_) return false;
    return table_.separator() == ',' || any_cell(column, [](std::string_view cell) {
             return is_number(cell) && !cell.ends_with(",000") && !cell.ends_with(".000");
           });
  }

  void add(const Row& row) {
    const bool says_total = check_labels(row);
    if (says_total && !parse_number(row.cells[size_])) return;
    const std::uint64_t count = count_ ? number(row, *count_) : 1;
    if (row.cells[size_].empty() && count == requests_ && bins_.size() > 1) return;
    const std::uint64_t size = number(row, size_);
    const bool is_sum = count == requests_ && (size == sum_of_sizes_ || size == bytes_);
    if (says_total && !is_sum) refuse(row, size_, "is in a total that does not add up; delete it");
    if (says_total) return;
    // After only two rows, a third is too often their sum by chance.
    line_of_sums_ = is_sum && bins_.size() > 2 ? row.line : 0;

    if (size < limits_.smallest || size > limits_.largest) {
      refuse(row, size_, fmt::format("is not from {} to {}", limits_.smallest, limits_.largest));
    }
    if (count > most_requests - requests_) file_.refuse(row.line, "the counts add up to over 2^53");
    requests_ += count;
    sum_of_sizes_ += size;
    bytes_ += static_cast<long double>(size) * static_cast<long double>(count);
    if (count > 0) bins_[size] += count;
    if (bins_.size() > most_histogram_sizes) {
      file_.refuse(row.line, fmt::format("there are more than {} sizes", most_histogram_sizes));
    }
  }

  const TextFile& file_;
  Table table_;
  SizeRange limits_;
  std::size_t size_ = 0;
  std::optional<std::size_t> count_;
  std::uint64_t unit_ = 0;  ///< In bytes, if the size's heading has one.
  std::map<std::uint64_t, std::uint64_t> bins_;
  std::uint64_t requests_ = 0;
  std::uint64_t sum_of_sizes_ = 0;
  long double bytes_ = 0;
  std::uint64_t line_of_sums_ = 0;  ///< The last row, if it may be a total with no label.
};

}  // namespace

HistogramFile read_histogram(const std::string& path, SizeRange limits) {
  TextFile file(path);
  return HistogramReader(file, limits).read();
}

}  // namespace gpumalloc::bench
