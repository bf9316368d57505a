#include "bench/inputs/graphs/graph.hpp"

#include <new>
#include <system_error>
#include <utility>

#include "bench/inputs/digest.hpp"
#include "bench/inputs/graphs/formats.hpp"
#include "bench/inputs/graphs/rmat.hpp"
#include "bench/inputs/graphs/snapshots.hpp"

namespace gpumalloc::bench {
namespace {

std::uint64_t digest_of(const PackedGraph& graph) {
  Digest digest;
  digest.add(graph.vertices);
  auto target = graph.targets.begin();
  for (const auto& [vertex, degree] : graph.sources) {
    for (const auto end = target + degree; target != end; ++target) {
      digest.add(std::uint64_t{vertex} << 32 | *target);
    }
  }
  return digest.value();
}

Graph produce(const GraphSource& source, std::uint64_t seed) {
  if (source.rmat_scale != 0) return rmat_graph(source.rmat_scale, seed);
  return unpack(restore_snapshot(source.digest));
}

}  // namespace

GraphSource rmat_source(unsigned scale) {
  return {.rmat_scale = scale, .vertices = std::uint64_t{1} << scale};
}

GraphFile file_source(const std::string& path) {
  try {
    const auto [graph, format] = read_graph(path);
    const std::uint64_t digest = digest_of(graph);
    keep_snapshot(digest, graph);
    return {{.digest = digest, .vertices = graph.vertices, .path = path},
            counted(graph.vertices, "vertex", "vertices") + " and " +
                counted(graph.targets.size(), "edge", "edges") + " (" + format + ')'};
  } catch (const std::system_error& error) {
    throw BadFile(path, 0, "the graph cannot be kept in memory: " + error.code().message());
  } catch (const std::bad_alloc&) {
    throw BadFile(path, 0, "the graph does not fit in the host's memory");
  }
}

std::shared_ptr<const Graph> load_graph(const GraphSource& source, std::uint64_t seed) {
  static std::pair<GraphSource, std::uint64_t> last_key;
  static std::shared_ptr<const Graph> last;

  const std::pair key(source, source.rmat_scale != 0 ? seed : 0);
  if (last == nullptr || key != last_key) {
    last.reset();  // Two may not fit.
    last = std::make_shared<const Graph>(produce(source, seed));
    last_key = key;
  }
  return last;
}

}  // namespace gpumalloc::bench
