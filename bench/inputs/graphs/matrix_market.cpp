#include <algorithm>
#include <string>
#include <utility>

#include "bench/inputs/graphs/builder.hpp"
#include "bench/inputs/graphs/formats.hpp"

namespace gpumalloc::bench {
namespace {

using std::to_string;

struct Kind {
  std::size_t columns = 0;  ///< Of an entry.
  bool mirrored = false;
};

struct Shape {
  std::uint64_t rows = 0;
  std::uint64_t columns = 0;
  std::uint64_t entries = 0;
};

std::size_t values_of_field(const TextFile& file, const std::string& field) {
  if (field == "pattern") return 0;
  if (field == "complex") return 2;
  if (field == "real" || field == "double" || field.ends_with("integer")) return 1;
  file.refuse("the field " + excerpt(field) + " is not real, integer, complex or pattern");
}

bool is_mirrored(const TextFile& file, const std::string& symmetry) {
  if (symmetry == "general") return false;
  if (symmetry == "symmetric" || symmetry == "skew-symmetric" || symmetry == "hermitian")
    return true;
  file.refuse("the symmetry " + excerpt(symmetry) +
              " is not general, symmetric, skew-symmetric or hermitian");
}

Kind kind_of(const TextFile& file, const Columns& banner) {
  if (banner.word(2) == "array") {
    file.refuse("this is a dense array, and a graph needs the coordinate format");
  }
  if (banner.word(1) != "matrix" || banner.word(2) != "coordinate") {
    file.refuse("the banner is not '%%MatrixMarket matrix coordinate FIELD SYMMETRY'");
  }
  return {2 + values_of_field(file, banner.word(3)), is_mirrored(file, banner.word(4))};
}

Shape read_shape(TextFile& file, Kind kind) {
  const std::optional<Columns> line = next_data(file);
  if (!line) file.refuse("the file is truncated: it ends before the line of sizes");
  const Shape shape{line->number(0, "number of rows", file),
                    line->number(1, "number of columns", file),
                    line->number(2, "number of entries", file)};
  if (std::max(shape.rows, shape.columns) > most_vertices) {
    file.refuse(excerpt((*line)[shape.rows > shape.columns ? 0 : 1]) +
                " vertices are past the limit of " + to_string(most_vertices));
  }
  if (shape.entries > most_edges) {
    file.refuse(excerpt((*line)[2]) + " entries are past the limit of " + to_string(most_edges) +
                " edges");
  }
  if (shape.rows == 0 && shape.columns == 0) file.refuse("the graph has no vertices");
  if (kind.mirrored && shape.rows != shape.columns) {
    file.refuse("a matrix with a symmetry must be square");
  }
  return shape;
}

std::uint32_t vertex_of(const TextFile& file, const Columns& entry, std::size_t column,
                        std::uint64_t last) {
  const std::string_view what = column == 0 ? "row" : "column";
  const std::uint64_t index = entry.number(column, what, file);
  if (index == 0 || index > last) {
    file.refuse(std::string("the ").append(what) + ' ' + excerpt(entry[column]) +
                " is out of range: indices run from 1 to " + to_string(last));
  }
  return static_cast<std::uint32_t>(index - 1);
}

}  // namespace

Graph read_matrix_market(TextFile& file, const Columns& banner) {
  const Kind kind = kind_of(file, banner);
  const Shape shape = read_shape(file, kind);

  GraphBuilder builder;
  for (std::uint64_t done = 0; done < shape.entries; ++done) {
    const std::optional<Columns> entry = next_data(file);
    if (!entry) {
      file.refuse("the file is truncated: it ends after " + to_string(done) + " of its " +
                  to_string(shape.entries) + " entries");
    }
    const std::uint32_t row = vertex_of(file, *entry, 0, shape.rows);
    const std::uint32_t column = vertex_of(file, *entry, 1, shape.columns);
    if (entry->size() < kind.columns) {
      file.refuse(file.line_was_ended() ? "a value is missing, and the field is not pattern"
                                        : "the file is truncated: a value is missing");
    }
    builder.add(row, column);
    if (kind.mirrored && row != column) builder.add(column, row);
    if (builder.added() > most_edges) {
      file.refuse("mirrored, the graph is past the limit of " + to_string(most_edges) + " edges");
    }
  }
  if (next_data(file)) {
    file.refuse("there are more entries than the " + to_string(shape.entries) + " declared");
  }
  return std::move(builder).finish(std::max(shape.rows, shape.columns));
}

}  // namespace gpumalloc::bench
