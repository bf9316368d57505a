#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "bench/inputs/table.hpp"

namespace gpumalloc::bench {

/// Which rows of an edge list are undirected: all if a comment says so, as in SNAP's and KONECT's
/// files, or those that a column marks, as in Gephi's. Throws BadFile.
class Directions {
 public:
  /// The table has a row. `source` and `target` are the columns of the ends.
  Directions(const TextFile& file, const Table& table, std::size_t source, std::size_t target);

  /// To be called once for each row.
  bool is_undirected(const Row& row);

  [[nodiscard]] std::string summary() const;

 private:
  void read_notes(const Table& table);

  const TextFile& file_;
  bool all_undirected_ = false;
  std::optional<std::size_t> column_;
  std::uint64_t undirected_rows_ = 0;
};

}  // namespace gpumalloc::bench
