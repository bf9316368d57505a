#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "bench/inputs/graphs/builder.hpp"
#include "bench/inputs/table.hpp"

namespace gpumalloc::bench {

/// A table with an edge in each row, and at least one row. Throws BadFile.
class EdgeTable : public Table {
 public:
  explicit EdgeTable(TextFile& file);

  /// The columns of an edge's ends.
  [[nodiscard]] std::size_t source() const { return source_; }
  [[nodiscard]] std::size_t target() const { return target_; }
  /// With `source` and `target`, or the like.
  [[nodiscard]] bool ends_are_headed() const { return ends_are_headed_; }

  /// To be called once for each row. All are if a comment says so, as in SNAP's and KONECT's files,
  /// or else those that a column marks, as in Gephi's.
  bool is_undirected(const Row& row);

  /// Of the rows so far, for the user.
  [[nodiscard]] std::string summary() const;

  /// For a first row that headings would make clear.
  [[noreturn]] void refuse_first_row(std::string_view doubt) const;

 private:
  void find_ends();
  void read_notes();
  void find_directions();

  std::size_t source_ = 0;
  std::size_t target_ = 1;
  bool ends_are_headed_ = false;
  bool all_undirected_ = false;
  std::optional<std::size_t> directions_;
  std::uint64_t undirected_rows_ = 0;
};

/// Whether the vertices have names. A few among numbers are faults, such as `NaN`.
bool has_named_vertices(const EdgeTable& table);

/// Vertices are numbered in the order of their names, so that the order of the rows makes no
/// difference.
PackedGraph read_named_edges(EdgeTable& table);

}  // namespace gpumalloc::bench
