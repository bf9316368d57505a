#include "bench/inputs/graphs/formats.hpp"

#include <cctype>
#include <vector>

#include "bench/inputs/whole_number.hpp"

namespace gpumalloc::bench {
namespace {

/// Some collections write the banner with one percent sign, or with a blank after the signs.
std::optional<Columns> as_banner(std::string_view line) {
  const std::size_t start = line.find_first_not_of("% \t\"");
  if (start == std::string_view::npos || line.find('%') > start) return std::nullopt;
  const Columns words(line.substr(start));
  const bool is_meant = words.word(1) == "matrix" || line.substr(0, start).ends_with("%%");
  if (!words.word(0).starts_with("matrixmarket") || !is_meant) return std::nullopt;
  return words;
}

/// From SNAP's `# Nodes: 5242 Edges: 28980`.
std::optional<std::uint64_t> announced_edges(const Columns& comment) {
  if (comment.word(1) != "nodes:" || comment.word(3) != "edges:") return std::nullopt;
  return whole_number(comment[4]);
}

bool is_named_matrix_market(std::string path) {
  for (char& c : path) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return path.ends_with(".mtx") || path.ends_with(".mtx.gz");
}

}  // namespace

Graph read_graph(const std::string& path) {
  TextFile file(path);
  std::uint64_t edges_announced = 0;
  std::vector<WordRow> above;
  while (const auto line = file.next_line()) {
    if (const auto banner = as_banner(*line)) return read_matrix_market(file, *banner);
    const Columns columns(*line);
    if (!columns.is_data()) {
      edges_announced = announced_edges(columns).value_or(edges_announced);
    } else if (starts_with_word(columns) && above.size() < most_word_rows) {
      above.push_back({file.line_number(), std::string(*line)});
    } else if (is_named_matrix_market(path)) {
      // Its line of sizes would pass for an edge.
      file.refuse("no %%MatrixMarket line comes first; add one, or rename an edge list");
    } else {
      return read_edge_list(file, columns, ends_under(path, above, *line), edges_announced);
    }
  }
  ends_under(path, above, "");  // Edges between names get their own cause.
  file.refuse("the file ends before any edge");
}

}  // namespace gpumalloc::bench
