#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "bench/options.hpp"

namespace gpumalloc::bench {

inline constexpr std::uint64_t most_vertices = std::uint64_t{1} << 28;
/// As listed and mirrored, before repeats are dropped.
inline constexpr std::uint64_t most_edges = std::uint64_t{1} << 30;

/// A directed graph. The neighbours of `v` are the `targets` from `offsets[v]` up to
/// `offsets[v + 1]`, rising and without repeats.
struct Graph {
  std::vector<std::uint64_t> offsets;
  std::vector<std::uint32_t> targets;

  [[nodiscard]] std::uint64_t vertices() const { return offsets.size() - 1; }
  [[nodiscard]] std::uint64_t edges() const { return targets.size(); }
};

/// R-MAT with Graph500's parameters: 2^scale vertices, numbered at random, and 16 directed edges
/// drawn for each. The same for a seed on every machine.
Graph rmat_graph(unsigned scale, std::uint64_t seed);

struct GraphFile {
  GraphSource source;
  std::string summary;  ///< What was read, and as which format.
};

GraphSource rmat_source(unsigned scale);
/// Reads the file, and keeps its graph for `load_graph`, in this process and in those that it
/// starts from now on. Throws BadFile.
GraphFile file_source(const std::string& path);

/// Keeps the last graph, since consecutive cases mostly share one. The seed shapes only R-MAT.
std::shared_ptr<const Graph> load_graph(const GraphSource& source, std::uint64_t seed);

}  // namespace gpumalloc::bench
