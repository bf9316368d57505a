#pragma once

#include <gtest/gtest.h>
#include <unistd.h>
#include <zlib.h>

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "bench/inputs/graphs/formats.hpp"

namespace gpumalloc::bench {

using Edges = std::set<std::pair<std::uint64_t, std::uint64_t>>;

/// Also checks what Graph promises.
inline Edges edges_of(const Graph& graph) {
  Edges edges;
  EXPECT_EQ(graph.offsets.front(), 0);
  EXPECT_EQ(graph.offsets.back(), graph.edges());
  for (std::uint64_t vertex = 0; vertex < graph.vertices(); ++vertex) {
    for (std::uint64_t at = graph.offsets[vertex]; at < graph.offsets[vertex + 1]; ++at) {
      const Edges::value_type edge(vertex, graph.targets.at(at));
      EXPECT_LT(edge.second, graph.vertices());
      EXPECT_TRUE(edges.empty() || *edges.rbegin() < edge);
      edges.insert(edges.end(), edge);
    }
  }
  return edges;
}

inline std::string gzipped(std::string text) {
  z_stream stream{};
  constexpr int gzip_wrapper = 16;
  EXPECT_EQ(deflateInit2(&stream, 1, Z_DEFLATED, MAX_WBITS + gzip_wrapper, 8, 0), Z_OK);
  std::string bytes(deflateBound(&stream, text.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(text.data());
  stream.avail_in = text.size();
  stream.next_out = reinterpret_cast<Bytef*>(bytes.data());
  stream.avail_out = bytes.size();
  EXPECT_EQ(deflate(&stream, Z_FINISH), Z_STREAM_END);
  bytes.resize(stream.total_out);
  deflateEnd(&stream);
  return bytes;
}

/// A temporary file.
class InputFile {
 public:
  explicit InputFile(std::string_view contents, const std::string& name = "input")
      : path_(testing::TempDir() + "gpumalloc-" + std::to_string(::getpid()) + '-' + name) {
    write(contents);
  }
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile() { ::unlink(path_.c_str()); }

  void write(std::string_view contents) const { std::ofstream(path_) << contents; }
  [[nodiscard]] const std::string& path() const { return path_; }

  /// `3: 0>1 2>0` for a graph of three vertices, or the refusal after the path, from its colon.
  [[nodiscard]] std::string reading() const {
    return or_refusal([&] {
      const Graph graph = unpack(read_graph(path_).graph);
      std::string text = std::to_string(graph.vertices()) + ':';
      for (const auto& [source, target] : edges_of(graph)) {
        text += ' ' + std::to_string(source) + '>' + std::to_string(target);
      }
      return text;
    });
  }

  template <class Read>
  [[nodiscard]] std::string or_refusal(const Read& read) const {
    try {
      return read();
    } catch (const BadFile& error) {
      const std::string message = error.what();
      EXPECT_TRUE(message.starts_with(path_ + ':')) << message;
      return message.substr(path_.size());
    }
  }

 private:
  std::string path_;
};

}  // namespace gpumalloc::bench
