#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "apps/gpumalloc-bench/axes/spreadsheet.hpp"

namespace gpumalloc::driver {

/// Where a sheet has its sizes and counts.
struct HistogramLayout {
  char delimiter = ',';
  std::size_t size_column = 0;
  std::size_t count_column = 1;
  std::size_t width = 2;      ///< Columns that are accounted for.
  std::size_t first_row = 0;  ///< Those before it are titles and the headings.
  Cells headings;             ///< Empty if no row names the columns.
  std::string size_unit;      ///< From a heading such as `Size (KiB)`.
};

/// Throws bench::BadFile.
HistogramLayout find_layout(const std::string& path, std::span<const SheetRow> rows);

}  // namespace gpumalloc::driver
