#include <numeric>
#include <random>
#include <utility>

#include "bench/inputs/graphs/builder.hpp"

namespace gpumalloc::bench {
namespace {

// The standard fixes what its engines give, but not its distributions or its shuffle.
using Engine = std::mt19937_64;

constexpr std::uint64_t edges_per_vertex = 16;

// A draw of 16 bits picks a quarter of the matrix: 57% upper left, 19% upper right, 19% lower left.
constexpr unsigned draw_bits = 16;
constexpr std::uint32_t draws = 1U << draw_bits;
constexpr std::uint32_t upper_right_from = draws * 57 / 100;
constexpr std::uint32_t lower_left_from = draws * 76 / 100;
constexpr std::uint32_t lower_right_from = draws * 95 / 100;

std::pair<std::uint32_t, std::uint32_t> draw_edge(unsigned scale, Engine& engine) {
  std::uint32_t source = 0;
  std::uint32_t target = 0;
  std::uint64_t bits = 0;
  for (unsigned level = 0; level < scale; ++level, bits >>= draw_bits) {
    if (level % (Engine::word_size / draw_bits) == 0) bits = engine();
    const auto reaches = [&](std::uint32_t bound) { return bits % draws >= bound ? 1U : 0U; };
    const std::uint32_t quarter =
        reaches(upper_right_from) + reaches(lower_left_from) + reaches(lower_right_from);
    source = 2 * source + quarter / 2;
    target = 2 * target + quarter % 2;
  }
  return {source, target};
}

/// Without it the busiest vertices would have the lowest ids, and share a warp.
std::vector<std::uint32_t> shuffled_ids(std::uint64_t count, Engine& engine) {
  std::vector<std::uint32_t> ids(count);
  std::iota(ids.begin(), ids.end(), 0U);
  for (; count > 1; --count) std::swap(ids[count - 1], ids[engine() % count]);
  return ids;
}

}  // namespace

Graph rmat_graph(unsigned scale, std::uint64_t seed) {
  Engine engine(seed);
  const std::vector<std::uint32_t> ids = shuffled_ids(std::uint64_t{1} << scale, engine);
  GraphBuilder builder;
  while (builder.added() < edges_per_vertex * ids.size()) {
    const auto [source, target] = draw_edge(scale, engine);
    builder.add(ids[source], ids[target]);
  }
  return unpack(std::move(builder).finish(ids.size()));
}

}  // namespace gpumalloc::bench
