#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "bench/inputs/graphs/columns.hpp"
#include "bench/inputs/graphs/graph.hpp"
#include "bench/inputs/graphs/headings.hpp"
#include "bench/inputs/text_file.hpp"

// The formats of graph files. Each reader throws BadFile.
namespace gpumalloc::bench {

/// Tells the format from the contents.
Graph read_graph(const std::string& path);

/// `banner` is the line that was just read.
Graph read_matrix_market(TextFile& file, const Columns& banner);

/// `first` is the line that was just read, and the first edge. `edges_announced`
/// is what a comment before it said, or zero.
Graph read_edge_list(TextFile& file, const Columns& first, Ends ends,
                     std::uint64_t edges_announced);

/// Passes over blank lines and comments. Valid until the file's next line is read.
inline std::optional<Columns> next_data(TextFile& file) {
  while (const auto line = file.next_line()) {
    if (const Columns columns(*line); columns.is_data()) return columns;
  }
  return std::nullopt;
}

}  // namespace gpumalloc::bench
