#include "bench/inputs/graphs/snapshots.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <system_error>

namespace gpumalloc::bench {
namespace {

namespace fs = std::filesystem;

std::string name_of(std::uint64_t digest) { return "graph-" + std::to_string(digest) + ".csr"; }

std::optional<fs::path> find_snapshot(std::uint64_t digest) {
  const std::string link = "/memfd:" + name_of(digest);
  for (const fs::directory_entry& descriptor : fs::directory_iterator("/proc/self/fd")) {
    std::error_code closed;
    if (fs::read_symlink(descriptor, closed).native().starts_with(link)) return descriptor.path();
  }
  return std::nullopt;
}

bool write_whole(int file, std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(file, bytes.data(), bytes.size());
    if (written < 0) return false;
    bytes = bytes.subspan(static_cast<std::size_t>(written));
  }
  return true;
}

template <class T>
std::vector<T> read_array(std::ifstream& file, std::uint64_t count) {
  std::vector<T> array(count);
  file.read(reinterpret_cast<char*>(array.data()), static_cast<std::streamsize>(count * sizeof(T)));
  if (!file) throw std::runtime_error("the graph's snapshot cannot be read");
  return array;
}

}  // namespace

void keep_snapshot(std::uint64_t digest, const PackedGraph& graph) {
  if (find_snapshot(digest)) return;
  const int file = ::memfd_create(name_of(digest).c_str(), 0);
  const std::array<std::uint64_t, 3> counts{graph.vertices, graph.sources.size(),
                                            graph.targets.size()};
  if (file >= 0 && write_whole(file, std::as_bytes(std::span(counts))) &&
      write_whole(file, std::as_bytes(std::span(graph.sources))) &&
      write_whole(file, std::as_bytes(std::span(graph.targets)))) {
    return;
  }
  const int error = errno;
  if (file >= 0) ::close(file);
  throw std::system_error(error, std::generic_category());
}

PackedGraph restore_snapshot(std::uint64_t digest) {
  const std::optional<fs::path> path = find_snapshot(digest);
  if (!path) throw std::runtime_error("the graph was not read before this worker started");
  std::ifstream file(*path, std::ios::binary);
  const auto counts = read_array<std::uint64_t>(file, 3);
  return {counts[0], read_array<PackedGraph::Source>(file, counts[1]),
          read_array<std::uint32_t>(file, counts[2])};
}

}  // namespace gpumalloc::bench
