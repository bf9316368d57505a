#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "bench/inputs/graphs/formats.hpp"

namespace gpumalloc::bench {
namespace {

/// `matrixmarket`, `matrix`, `coordinate`, the field and the symmetry.
Words checked(const TextFile& file, Words banner) {
  // They are the first halves of `unsigned-integer` and `skew-symmetric`.
  for (const char* half : {"unsigned", "skew"}) std::erase(banner, half);
  banner.resize(5);
  const std::string& field = banner[3];
  const std::string& symmetry = banner[4];
  if (banner[2] == "array") file.refuse("this is a dense array; save it in coordinate format");
  if (banner[1] != "matrix" || banner[2] != "coordinate") {
    file.refuse("the banner is not '%%MatrixMarket matrix coordinate FIELD SYMMETRY'");
  }
  if (!is_among(field, {"pattern", "real", "double", "integer", "complex"})) {
    file.refuse("the field " + excerpt(field) + " is not real, integer, complex or pattern");
  }
  if (!is_among(symmetry, {"general", "symmetric", "hermitian"})) {
    file.refuse("the symmetry " + excerpt(symmetry) +
                " is not general, symmetric, skew-symmetric or hermitian");
  }
  return banner;
}

bool read_data(TextFile& file, char separator, Row& row) {
  while (read_row(file, separator, row)) {
    if (!row.fault.empty()) file.refuse(row.line, row.fault);
    if (row.is_comment) continue;
    while (row.cells.back().empty()) row.cells.pop_back();
    return true;
  }
  return false;
}

/// Reads the line of sizes, and returns its separator, which is that of the entries too.
char read_sizes(TextFile& file, Row& sizes) {
  while (const auto line = file.next_line()) {
    const std::size_t first = line->find_first_not_of(" \t\",;|");
    if (first == std::string::npos || line->find_first_of("%#/") == first) continue;
    const std::size_t mark = line->find_first_of(",;|");
    const char separator = mark == std::string::npos ? blanks : (*line)[mark];
    sizes.line = file.line_number();
    split_cells(*line, separator, sizes);
    return separator;
  }
  file.refuse("the file is truncated: it ends before the line of sizes");
}

}  // namespace

ParsedGraph read_matrix_market(TextFile& file, const Words& banner) {
  file.stop_keeping();
  const Words kind = checked(file, banner);
  const bool mirrored = kind[4] != "general";
  const std::size_t least_width = kind[3] == "complex" ? 4 : 3;
  Row row;
  const char separator = read_sizes(file, row);
  const std::uint64_t rows = declared_count(file, row, 0, "number of rows", most_vertices);
  const std::uint64_t columns = declared_count(file, row, 1, "number of columns", most_vertices);
  const std::uint64_t entries = declared_count(file, row, 2, "number of entries", most_edges);
  if (rows == 0 && columns == 0) file.refuse("the graph has no vertices");
  if (mirrored && rows != columns) file.refuse("a matrix with a symmetry must be square");

  GraphBuilder builder;
  std::size_t width = 0;
  for (std::uint64_t done = 0; done < entries; ++done) {
    if (!read_data(file, separator, row)) {
      file.refuse(
          fmt::format("the file is truncated: it ends after {} of its {} entries", done, entries));
    }
    const std::uint32_t source = vertex_at(file, row, 0, "row", rows);
    add_edge(file, builder, source, vertex_at(file, row, 1, "column", columns), mirrored);
    if (kind[3] != "pattern" && row.cells.size() < least_width) {
      file.refuse(file.line_was_ended() ? "a value is missing, and the field is not pattern"
                                        : "the file is truncated: a value is missing");
    }
    if (done == 0) width = row.cells.size();
    if (row.cells.size() != width) file.refuse("this entry is not as wide as the first one");
  }
  if (read_data(file, separator, row)) {
    file.refuse(fmt::format("there are more entries than the {} declared", entries));
  }
  return {std::move(builder).finish(std::max(rows, columns)),
          mirrored ? "Matrix Market, mirrored" : "Matrix Market"};
}

}  // namespace gpumalloc::bench
