#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "bench/inputs/cells.hpp"
#include "bench/inputs/graphs/builder.hpp"
#include "bench/inputs/rows.hpp"

// The formats of graph files. Each reader throws BadFile.
namespace gpumalloc::bench {

struct ParsedGraph {
  PackedGraph graph;
  std::string format;  ///< How the file was read, for the user.
};

/// Tells the format from the file's name and its first lines.
ParsedGraph read_graph(const std::string& path);

/// `banner` has the words of the line that was just read, in lower case.
ParsedGraph read_matrix_market(TextFile& file, const Words& banner);
/// Empty if neither the extension of its name nor its first lines say that the file is METIS.
std::optional<ParsedGraph> read_if_metis(TextFile& file, std::string_view extension);
ParsedGraph read_edge_list(TextFile& file);

/// A header's count of vertices or edges, if it is at most `most`.
std::uint64_t declared_count(const TextFile& file, const Row& header, std::size_t column,
                             std::string_view what, std::uint64_t most);

/// The vertex of an index from 1 to `last`.
std::uint32_t vertex_at(const TextFile& file, const Row& row, std::size_t column,
                        std::string_view what, std::uint64_t last);

/// Refuses the file once it is past the limit on edges.
void add_edge(const TextFile& file, GraphBuilder& builder, std::uint32_t source,
              std::uint32_t target, bool mirrored);

}  // namespace gpumalloc::bench
