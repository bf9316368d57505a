#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/resource.h>

#include <cstdlib>
#include <string>
#include <utility>
#include <vector>

#include "tests/graphs/graph_file.hpp"

namespace gpumalloc::bench {
namespace {

using testing::HasSubstr;
using testing::StartsWith;
using testing::ThrowsMessage;
using Examples = std::vector<std::pair<std::string, std::string>>;

std::string reading(std::string_view contents) { return GraphFile(contents).reading(); }

std::string matrix(const std::string& kind, const std::string& body) {
  return "%%MatrixMarket matrix coordinate " + kind + '\n' + body;
}

std::string utf16(std::string_view text, bool low_first) {
  std::string wide = low_first ? "\xFF\xFE" : "\xFE\xFF";
  for (const char c : text) wide += low_first ? std::string{c, 0} : std::string{0, c};
  return wide;
}

TEST(MatrixMarket, HasEveryFieldAndSymmetry) {
  const Examples fields{
      {"pattern", ""}, {"integer", " 0"}, {"real", " -1e-3"}, {"complex", " 1 2"}};
  for (const auto& [field, value] : fields) {
    std::string body = "4 4 3\n";
    for (const char* entry : {"3 1", "2 2", "3 1"}) body.append(entry).append(value).append("\n");
    EXPECT_EQ(reading(matrix(field + " general", body)), "4: 1>1 2>0");
    for (const char* symmetry : {" symmetric", " skew-symmetric", " hermitian"}) {
      EXPECT_EQ(reading(matrix(field + symmetry, body)), "4: 0>2 1>1 2>0") << field << symmetry;
    }
  }
}

TEST(MatrixMarket, TheLongerSideGivesTheVertices) {
  EXPECT_EQ(reading(matrix("pattern general", "2 5 1\n2 3\n")), "5: 1>2");
  EXPECT_EQ(reading(matrix("pattern general", "40000 2 1\n2 1\n")), "40000: 1>0");
  EXPECT_EQ(reading(matrix("pattern general", "3 3 0\n")), "3:");
}

TEST(MatrixMarket, ReadsAsPeopleHaveIt) {
  for (const char* contents : {
           "%%MATRIXMARKET Matrix Coordinate PATTERN General\r\n% a\r\n\r\n3 3 2\r\n1 2\r\n3 1",
           "\xEF\xBB\xBF%%MatrixMarket matrix coordinate pattern general\r3 3 2\r1 2\r3 1\r",
           "\n% a\n%MatrixMarket  matrix\tcoordinate pattern general \n 3\t3\t2\n1 2 9\n%\n3,1\n\n",
           "My graph\n%%MatrixMarket matrix coordinate pattern general\n3 3 2\n1 2\n3 1\n",
           "%% MatrixMarket matrix coordinate real general,,\n3,3,2\n1,2,.5\n,,\n3,1,0\n# end\n",
       }) {
    EXPECT_EQ(reading(contents), "3: 0>1 2>0") << contents;
  }
}

TEST(MatrixMarket, AFaultGetsItsLineAndCause) {
  const Examples examples{
      {"%%MatrixMarket matrix array real general\n2 2\n1\n", ":1: this is a dense array"},
      {"%%MatrixMarket vector coordinate real general\n", ":1: the banner is not"},
      {matrix("quaternion general", ""), ":1: the field 'quaternion'"},
      {matrix("real", ""), ":1: the symmetry ''"},
      {matrix("real general", "% only\n"), ":2: the file is truncated"},
      {matrix("real general", "3 3\n"), ":2: the number of entries is missing"},
      {matrix("real general", "0 0 0\n"), ":2: the graph has no vertices"},
      {matrix("real symmetric", "3 4 0\n"), ":2: a matrix with a symmetry must be square"},
      {matrix("real general", "1 268435457 0\n"), ":2: '268435457' vertices are past the limit"},
      {matrix("real general", "1e30 1 0\n"), ":2: '1e30' vertices are past the limit"},
      {matrix("real general", "9 9 1073741825\n"), ":2: '1073741825' entries are past the limit"},
      {matrix("real general", "3 3 2\n1 2 1\n"), ":3: the file is truncated: it ends after 1 of"},
      {matrix("real general", "30 30 1\n1 2"), ":3: the file is truncated: a value is missing"},
      {matrix("complex general", "3 3 1\n1 2 1\n"), ":3: a value is missing"},
      {matrix("pattern general", "3 3 1\n\n1"), ":4: the file is truncated: the column is missing"},
      {matrix("pattern general", "3 3 1\n1 2\n2 3\n"), ":4: there are more entries than the 1"},
      {matrix("pattern general", "3 3 1\r\n0 2\r\n"), ":3: the row '0' is out of range"},
      {matrix("pattern general", "5 3 1\n5 4\n"), ":3: the column '4' is out of range"},
      {matrix("pattern general", "3 3 1\n4294967297 1\n"), ":3: the row '4294967297' is out of"},
  };
  for (const auto& [contents, refusal] : examples) {
    EXPECT_THAT(reading(contents), StartsWith(refusal)) << contents;
  }
  for (const char* name : {"a.mtx", "A.MTX", "a.Mtx.GZ"}) {
    EXPECT_THAT(GraphFile("3 3 1\n1 2\n", name).reading(), StartsWith(":1: no %%MatrixMarket"));
  }
}

TEST(MatrixMarket, WhatAHeaderClaimsIsNotAllocated) {
  const GraphFile file(matrix("pattern general", "268435456 268435456 1000000000\n268435456 1\n"));
  const auto read_within_a_gibibyte = [&] {
    rlim_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    const rlimit limit{pages * ::getpagesize() + (rlim_t{1} << 30), RLIM_INFINITY};
    std::_Exit(::setrlimit(RLIMIT_AS, &limit) == 0 && file.reading().starts_with(":3:") ? 0 : 1);
  };
  EXPECT_EXIT(read_within_a_gibibyte(), testing::ExitedWithCode(0), "");
}

TEST(EdgeLists, ReadAsPeopleHaveThem) {
  const std::string clean = "# Nodes: 3 Edges: 2\n# From\tTo\n5\t1\n1\t0\n";
  for (const std::string& contents : std::vector<std::string>{
           clean,
           gzipped(clean),
           gzipped("5 1\n1") + gzipped(" 0\n"),
           utf16(clean, true),
           utf16(clean, false),
           "5 1\r1 0\r5 1",
           "\xEF\xBB\xBF  5   1  \r\n\r\n% b\r\n// c\r\n1 0 # d\r\n\x1a",
           "source,target,weight\n5,1,0.5\n1, 0 ,100\n",
           "Node 1;Node 2\n5;1;0,5\n1;0;\n;;\n",
           "\"From\",\"To\"\n\"5\",\"1\"\n\"1\",\"0\",\"a, b\"\n",
           ",target,source\n0,1,5\n1,0,1\n",
           "Roads, 2024\nExported by hand,,\n\nid,Source,Target\n0,5,1\n1,1,0\n",
           "Übersicht\nvon;nach\n5;1\n1;0\n",
           "source node,target node,w\n5,1,90\n1,0,80\n",
           "From node\tTo node\tlength in km\n5\t1\t90\n1\t0\t80\n",
           " edge  id , source ; target \n7,5,1\n8,1,0\n",
           "id,\"Source ID\",target_id\n7,5,1\n8,1,0\n",
           "source type,source,target\n7,5,1\n8,1,0\n",
           "src_id,dst_id,src_port,dst_port\n5,1,80,80\n1,0,80,80\n",
           "id source target\t\n7 5 1\n8 1 0\n",
           "Roads from A to B\nsource,target\n5,1\n1,0\n",
           "\"id\" \"from\" \"to\"\n7 5 1\n8 1 0\n",
           "u,v,total\n5,1,9\n1,0,9\n",
           "source target\n5 1 0.5\n1 0 2\n",
           "source\ttarget\n5\t1\t0,5\n1\t0\t2\n",
           "source target\n5 1 0,5\n1 0 2\n",
           "source;target;w\n5;1;0,5\n1;0;2\n",
           "source,target,w\n5,1,9,\n1,0,9,\n",
           "source\ttarget\tw\tcity\n5\t1\t9\tNew York\n1\t0\t9\tRome\n",
           "from  to  w  city\n  5   1  9  \"New York\"\n  1   0  9  Rome\n",
           "Karate\n5 1\n1 0\n",
           "5|1|x\n1|0|y\n",
           "5.0 1.0\n1.000000e+00 0.000000e+00\n",
           "+5 01 {'weight': 3}\n1 0 {}\n",
           "% MatrixMarket file, converted\n5 1\n1 0\n",
           "# Nodes: 900 Edges: 9000\n5 1\n1 0\n",
       }) {
    EXPECT_EQ(reading(contents), "6: 1>0 5>1") << contents;
  }
  EXPECT_EQ(reading("0 0"), "1: 0>0");
  EXPECT_EQ(reading("1,234,567\n1,234\n"), "235: 1>234");
}

TEST(EdgeLists, AFaultGetsItsLineAndCause) {
  const Examples examples{
      {"", ": the file ends before any edge"},
      {"# a\nsource,target\n", ":2: the file ends before any edge"},
      {"1 2\n3\n4 5\n", ":2: the target is missing"},
      {"1 2\n3", ":2: the file is truncated"},
      {"1,,2\n", ":1: the target is missing"},
      {"1 -2\n", ":1: the target '-2' is negative"},
      {"1.5 2\n", ":1: the source '1.5' is not a whole number"},
      {"1 2x\n", ":1: the target '2x' is not a whole number"},
      {"x 2\n1 2\n", ":1: the source 'x' is not a whole number"},
      {"ann bob\nbob eve\n", ":2: the source 'bob' is not a whole number"},
      {"Graph 5\n1 2\n", ":1: the source 'Graph' is not a whole number; below a title, head"},
      {"My graph\nu,v\n1,2\n", ":2: the source 'u' is not a whole number; below a title, head"},
      {"My graph\nsource,target\nNaN,1\n1,2\n", ":3: the source 'NaN' is not a whole number"},
      {"1 268435456\n", ":1: the id '268435456' is past the limit"},
      {"18446744073709551617 1\n", ":1: the id '18446744073709551617' is past the limit"},
      {"1,234 5\n", ":1: '1,234' is ambiguous"},
      {"5\t1,234\n", ":1: '1,234' is ambiguous"},
      {"1.000;5\n", ":1: '1.000' is ambiguous"},
      {",u,v\n0,1,2\n", ":1: the ids may not be in the first two"},
      {"Index,u,v\n0,1,2\n", ":1: the ids may not be in the first two"},
      {"source node target node w\n1 2 90\n", ":1: the ids may not be in the first two"},
      {"src_kind,src_id,dst_kind,dst_id\n0,1,0,2\n", ":1: the ids may not be in the first two"},
      {"\"from\" \"to\"\n\"1\" 5 7\n", ":1: one column has no heading"},
      {"u\tv\tw\r\n8\t5\t7\t0.5\r\n", ":1: one column has no heading"},
      {"from,to,a,b,c,d\n1,5,7,,x,y,z\n", ":1: one column has no heading"},
      {"a,b,c,from,to\n1,0,0,0,5,7\n", ":1: one column has no heading"},
      {"1,2\n#N/A,2\n", ":2: the source '#N/A' is not a whole number"},
      {"# Nodes: 90 Edges: 3\n10 20\n10 3", ":3: the file is truncated"},
      {"1 2\n3 4 " + std::string(TextFile::longest_line, 'x'), ":2: the line is over 1 MiB"},
  };
  for (const auto& [contents, refusal] : examples) {
    EXPECT_THAT(reading(contents), StartsWith(refusal)) << contents.substr(0, 80);
  }
}

TEST(EdgeLists, ThoseBetweenNamesAreRefusedEarly) {
  std::string contents;
  for (std::size_t row = 0; row < 2 * most_word_rows; ++row) contents += "ann bob\n";
  contents.append(2 * TextFile::longest_line, 'x');
  EXPECT_THAT(reading(contents), StartsWith(":2: the source 'ann' is not a whole number"));
}

TEST(GraphFiles, OtherKindsOfFileAreNamed) {
  EXPECT_THAT(reading(gzipped(std::string(257, '\0') + "ustar" + '\0')), HasSubstr("tar archive"));
  EXPECT_THAT(reading("BZh91AY&SY"), HasSubstr("bzip2"));
  EXPECT_THAT(reading(std::string("1\0 \0", 4)), HasSubstr("is not text"));
  const Examples paths{{"/", "Is a directory"}, {"/dev/zero", "is not text"}, {"/no/g", "No such"}};
  for (const auto& example : paths) {
    EXPECT_THAT([&] { read_graph(example.first); },
                ThrowsMessage<BadFile>(HasSubstr(example.second)));
  }
}

TEST(GraphFiles, GzipDataThatIsCutOrDamagedIsRefused) {
  std::string bytes = gzipped("1 2\n3 4\n5 6\n");
  for (std::size_t length = 2; length < bytes.size(); ++length) {
    EXPECT_THAT(reading(bytes.substr(0, length)), HasSubstr("truncated")) << length;
  }
  bytes[bytes.size() - 5] ^= 1;
  EXPECT_THAT(reading(bytes), HasSubstr("damaged"));
}

TEST(GraphFiles, LinesAreCountedAcrossReads) {
  // Over five shifts, every byte of a line comes at the end of a read.
  for (std::size_t shift = 0; shift < 5; ++shift) {
    std::string contents(shift, ' ');
    for (int line = 0; line < 60'000; ++line) contents += "1 2\r\n";
    EXPECT_EQ(reading(contents), "3: 1>2");
    EXPECT_THAT(reading(utf16(contents + "1\r\n", true)), StartsWith(":60001: "));
    EXPECT_THAT(reading(contents + "1\r\n"), StartsWith(":60001: "));
  }
}

TEST(GraphSources, IdentityFollowsTheGraph) {
  const auto source_of = [](const std::string& contents) {
    return file_source(GraphFile(contents).path());
  };
  const GraphSource source = source_of("0 1\n1 0\n2 2\n");
  EXPECT_EQ(source.vertices, 3);
  EXPECT_EQ(source.digest, 0x7d6857d80b822416) << "stored results hold digests";
  EXPECT_EQ(source, source_of(gzipped("2,2\r\n1,0\r\n0,1\r\n2,2\r\n")));
  EXPECT_EQ(source, source_of(matrix("pattern symmetric", "3 3 2\n2 1\n3 3\n")));
  EXPECT_NE(source, source_of(matrix("pattern symmetric", "4 4 2\n2 1\n3 3\n")));
  EXPECT_NE(source, source_of("0 1\n1 0\n2 1\n"));
}

TEST(GraphSources, AFileIsReadOnce) {
  const GraphFile file("0 7\n");
  const GraphSource before = file_source(file.path());
  file.write("1 7\n7 2\n");
  const GraphSource after = file_source(file.path());
  file.write("");
  EXPECT_EQ(edges_of(*load_graph(after, 1)), (Edges{{1, 7}, {7, 2}}));
  const auto graph = load_graph(before, 1);
  EXPECT_EQ(edges_of(*graph), (Edges{{0, 7}}));
  EXPECT_EQ(load_graph(before, 2), graph);
  EXPECT_THROW(load_graph({.digest = 1}, 1), std::runtime_error);
}

}  // namespace
}  // namespace gpumalloc::bench
