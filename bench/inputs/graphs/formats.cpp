#include "bench/inputs/graphs/formats.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "bench/inputs/table.hpp"

namespace gpumalloc::bench {
namespace {

/// Some collections write the banner with one percent sign, or with a blank after the signs.
std::optional<Words> find_banner(TextFile& file) {
  for (Row row; file.line_number() < sampled_rows && read_row(file, '\n', row);) {
    const std::string text = lowered(row.cells.front());
    Words words = words_of(text);
    if (!row.is_comment && std::ranges::all_of(words, is_number)) break;
    const bool is_meant = text.starts_with('%') || (words.size() > 1 && words[1] == "matrix");
    if (is_meant && !words.empty() && words[0] == "matrixmarket") return words;
  }
  return std::nullopt;
}

}  // namespace

ParsedGraph read_graph(const std::string& path) {
  TextFile file(path);
  if (const auto banner = find_banner(file)) return read_matrix_market(file, *banner);
  std::filesystem::path name = lowered(path);
  if (name.extension() == ".gz") name.replace_extension();
  if (name.extension() == ".mtx") {
    file.refuse(1, "no %%MatrixMarket line comes first; add one, or rename an edge list");
  }
  if (auto metis = read_if_metis(file, name.extension().native())) return std::move(*metis);
  return read_edge_list(file);
}

std::uint64_t declared_count(const TextFile& file, const Row& header, std::size_t column,
                             std::string_view what, std::uint64_t most) {
  const std::uint64_t count = whole_number(file, header, column, what);
  if (count > most)
    refuse_cell(file, header, column, what, fmt::format("is past the limit of {}", most));
  return count;
}

std::uint32_t vertex_at(const TextFile& file, const Row& row, std::size_t column,
                        std::string_view what, std::uint64_t last) {
  const std::uint64_t index = whole_number(file, row, column, what);
  if (index == 0 || index > last) {
    refuse_cell(file, row, column, what,
                fmt::format("is out of range: indices run from 1 to {}", last));
  }
  return static_cast<std::uint32_t>(index - 1);
}

void add_edge(const TextFile& file, GraphBuilder& builder, std::uint32_t source,
              std::uint32_t target, bool mirrored) {
  builder.add(source, target);
  // NOLINTNEXTLINE(readability-suspicious-call-argument): this is the way back.
  if (mirrored && source != target) builder.add(target, source);
  if (builder.added() > most_edges) file.refuse("the graph is past the limit of 2^30 edges");
}

}  // namespace gpumalloc::bench
