// Each file follows from its seed, which a failure prints.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <random>
#include <string>

#include "tests/inputs/input_file.hpp"

namespace gpumalloc::bench {
namespace {

using std::to_string;

/// A random graph, spelled at random.
class Sample {
 public:
  Sample(unsigned seed, std::uint64_t most_ids) : engine_(seed) {
    const std::uint64_t ids = 1 + below(most_ids);
    const std::uint64_t format = below(4);
    if (format == 0 && ids < 100) {
      write_metis(ids);
    } else {
      write_edges(ids, format == 1);
    }
    if (below(2) == 0) text.erase(text.find_last_not_of("\r\n") + 1);
  }

  void damage() {
    const std::size_t place = below(text.size() + 1);
    switch (below(5)) {
      case 0:
        text.resize(place);
        break;
      case 1:
        text.erase(place, 1 + below(8));
        break;
      case 2:
        text.replace(place, 1, 1, static_cast<char>(below(256)));
        break;
      default:
        text.insert(place, any({"-", "\n", "\"", "%", ",", ".", " 0 ", " 4294967296", "1e999 ",
                                " nan ", "99999999999999999999", "\xFF\xFE", "%%MatrixMarket "}));
    }
  }

  std::uint64_t below(std::uint64_t bound) { return engine_() % bound; }

  std::string name = "sample";
  std::string text;
  std::uint64_t vertices = 0;
  Edges edges;

 private:
  std::string any(std::initializer_list<const char*> choices) {
    return choices.begin()[below(choices.size())];
  }

  void write_edges(std::uint64_t ids, bool is_matrix) {
    const bool mirrored = below(2) == 0;
    const std::uint64_t count = 1 + below(30);
    const std::string gap = any({" ", "\t", ",", " , ", ";", "   "});
    const bool has_values = below(2) == 0;
    const unsigned first_id = is_matrix ? 1 : 0;
    if (is_matrix) {
      add_line(any({"%%MatrixMarket matrix", "%%matrixmarket MATRIX"}) + " coordinate pattern " +
               (mirrored ? "symmetric" : "general"));
      add_line(to_string(ids) + gap + to_string(ids) + gap + to_string(count));
      vertices = ids;
    } else {
      if (mirrored) add_line("# Undirected graph");
      add_line(any({"", "# "}) + "Source" + gap + "Target" + (has_values ? gap + "note" : ""));
    }
    for (std::uint64_t edge = 0; edge < count; ++edge) {
      const std::uint64_t source = below(ids);
      const std::uint64_t target = below(ids);
      add_line(any({"", " "}) + to_string(source + first_id) + gap + to_string(target + first_id) +
               (has_values ? gap + any({"0", "-1.5e3", "\"x y\"", "\"7,8\n9\""}) : ""));
      edges.emplace(source, target);
      if (mirrored) edges.emplace(target, source);
      vertices = std::max({vertices, source + 1, target + 1});
    }
  }

  void write_metis(std::uint64_t ids) {
    name = "sample.graph";
    vertices = ids;
    for (std::uint64_t left = below(30); left > 0; --left) {
      const std::uint64_t source = below(ids);
      const std::uint64_t target = below(ids);
      if (source != target) edges.insert({{source, target}, {target, source}});
    }
    const std::string format = any({"000", "001", "010", "011", "100", "101", "110", "111"});
    text = "% A graph\n" + to_string(ids) + ' ' + to_string(edges.size() / 2) + ' ' + format + '\n';
    for (std::uint64_t vertex = 0; vertex < ids; ++vertex) {
      text.append(format[0] == '1' ? "1 " : "").append(format[1] == '1' ? "70 " : "");
      for (const auto& [source, target] : edges) {
        if (source == vertex)
          text.append(to_string(target + 1)).append(format[2] == '1' ? " 5 " : " ");
      }
      text += any({"\n", "\r\n", "\n% 1 2\n"});
    }
  }

  void add_line(const std::string& line) {
    text += line + any({"\n", "\r\n", "\r"});
    if (below(4) == 0) text += any({"", " \t", "% 1 2", "# 3 4"}) + '\n';
  }

  std::mt19937_64 engine_;
};

TEST(GraphFuzz, EverySpellingGivesTheGraph) {
  for (unsigned seed = 0; seed < 1000; ++seed) {
    Sample sample(seed, seed % 20 == 0 ? 100'000 : 40);
    const InputFile file(sample.below(3) == 0 ? gzipped(sample.text) : sample.text, sample.name);
    SCOPED_TRACE(seed);
    const Graph graph = unpack(read_graph(file.path()).graph);
    ASSERT_EQ(graph.vertices(), sample.vertices);
    ASSERT_EQ(edges_of(graph), sample.edges);
  }
}

TEST(GraphFuzz, DamageGivesASoundGraphOrOnePrintableLine) {
  constexpr unsigned seeds = 5000;
  unsigned refused = 0;
  for (unsigned seed = 0; seed < seeds; ++seed) {
    Sample sample(seed, 9);
    if (sample.below(8) == 0) sample.text = gzipped(sample.text);
    for (std::uint64_t turns = 1 + sample.below(3); turns > 0; --turns) sample.damage();
    SCOPED_TRACE(seed);
    const std::string reading = InputFile(sample.text, sample.name).reading();
    ASSERT_TRUE(std::ranges::all_of(reading, [](char c) { return c >= ' ' && c <= '~'; }));
    refused += reading.starts_with(':') ? 1 : 0;
  }
  // Both outcomes are exercised.
  EXPECT_GT(refused, seeds / 10);
  EXPECT_LT(refused, seeds - seeds / 10);
}

}  // namespace
}  // namespace gpumalloc::bench
