#include "bench/inputs/graphs/graph.hpp"

#include <sys/mman.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <new>
#include <span>
#include <system_error>
#include <utility>

#include "bench/inputs/digest.hpp"
#include "bench/inputs/graphs/formats.hpp"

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

// A file is parsed once. Its graph is kept in a memory file, which lasts as long as the process and
// which child processes inherit, so a worker never depends on what the path holds by then.
std::string snapshot_name(std::uint64_t digest) {
  return "graph-" + std::to_string(digest) + ".csr";
}

std::optional<std::filesystem::path> find_snapshot(std::uint64_t digest) {
  const std::string link = "/memfd:" + snapshot_name(digest);
  for (const auto& descriptor : std::filesystem::directory_iterator("/proc/self/fd")) {
    std::error_code closed;
    if (read_symlink(descriptor, closed).native().starts_with(link)) return descriptor.path();
  }
  return std::nullopt;
}

void keep_snapshot(std::uint64_t digest, const PackedGraph& graph) {
  if (find_snapshot(digest)) return;
  const int descriptor = ::memfd_create(snapshot_name(digest).c_str(), 0);
  if (descriptor < 0) throw std::system_error(errno, std::generic_category());
  std::ofstream file("/proc/self/fd/" + std::to_string(descriptor), std::ios::binary);
  const std::array<std::uint64_t, 3> counts{graph.vertices, graph.sources.size(),
                                            graph.targets.size()};
  for (const std::span<const std::byte> bytes : std::array<std::span<const std::byte>, 3>{
           std::as_bytes(std::span(counts)), std::as_bytes(std::span(graph.sources)),
           std::as_bytes(std::span(graph.targets))}) {
    file.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
  }
  if (!file.flush()) throw std::system_error(errno, std::generic_category());
}

template <class T>
std::vector<T> read_array(std::ifstream& file, std::uint64_t count) {
  std::vector<T> array(count);
  file.read(reinterpret_cast<char*>(array.data()), static_cast<std::streamsize>(count * sizeof(T)));
  if (!file) throw std::runtime_error("the graph was not read before this worker started");
  return array;
}

Graph produce(const GraphSource& source, std::uint64_t seed) {
  if (source.rmat_scale != 0) return rmat_graph(source.rmat_scale, seed);
  std::ifstream file(find_snapshot(source.digest).value_or(""), std::ios::binary);
  const auto counts = read_array<std::uint64_t>(file, 3);
  return unpack({counts[0], read_array<PackedGraph::Source>(file, counts[1]),
                 read_array<std::uint32_t>(file, counts[2])});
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
