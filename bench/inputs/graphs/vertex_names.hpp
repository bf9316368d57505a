#pragma once

#include <cstddef>

#include "bench/inputs/graphs/builder.hpp"
#include "bench/inputs/graphs/directions.hpp"
#include "bench/inputs/table.hpp"

namespace gpumalloc::bench {

/// The columns of an edge's two vertices.
struct EdgeColumns {
  std::size_t source = 0;
  std::size_t target = 1;
  bool are_headed = false;  ///< With `source` and `target`, or the like.
};

/// Whether the table's vertices have names. A few among numbers are faults, such as `NaN`.
bool has_named_vertices(const Table& table, const EdgeColumns& columns);

/// Vertices are numbered in the order of their names, so that the order of the rows makes no
/// difference. Throws BadFile.
PackedGraph read_named_edges(const TextFile& file, Table& table, const EdgeColumns& columns,
                             Directions& directions);

}  // namespace gpumalloc::bench
