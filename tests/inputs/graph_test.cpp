#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/resource.h>

#include <cstdlib>
#include <string>
#include <utility>
#include <vector>

#include "tests/inputs/input_file.hpp"

namespace gpumalloc::bench {
namespace {

using testing::HasSubstr;
using testing::StartsWith;
using testing::ThrowsMessage;
using GraphExamples = std::vector<std::pair<std::string, std::string>>;

std::string reading_graph(std::string_view contents) { return InputFile(contents).reading(); }

std::string matrix(const std::string& kind, const std::string& body) {
  return "%%MatrixMarket matrix coordinate " + kind + '\n' + body;
}

std::string utf16(std::string_view text, bool low_first) {
  std::string wide = low_first ? "\xFF\xFE" : "\xFE\xFF";
  for (const char c : text) wide += low_first ? std::string{c, 0} : std::string{0, c};
  return wide;
}

TEST(MatrixMarket, HasEveryFieldAndSymmetry) {
  const GraphExamples fields{
      {"pattern", ""}, {"integer", " 0"}, {"real", " -1e-3"}, {"complex", " 1 2"}};
  for (const auto& [field, value] : fields) {
    std::string body = "4 4 3\n";
    for (const char* entry : {"3 1", "2 2", "3 1"}) body.append(entry).append(value).append("\n");
    EXPECT_EQ(reading_graph(matrix(field + " general", body)), "4: 1>1 2>0");
    for (const char* symmetry : {" symmetric", " skew-symmetric", " hermitian"}) {
      EXPECT_EQ(reading_graph(matrix(field + symmetry, body)), "4: 0>2 1>1 2>0")
          << field << symmetry;
    }
  }
}

TEST(MatrixMarket, TheLongerSideGivesTheVertices) {
  EXPECT_EQ(reading_graph(matrix("pattern general", "2 5 1\n2 3\n")), "5: 1>2");
  EXPECT_EQ(reading_graph(matrix("pattern general", "40000 2 1\n2 1\n")), "40000: 1>0");
  EXPECT_EQ(reading_graph(matrix("pattern general", "3 3 0\n")), "3:");
}

TEST(MatrixMarket, ReadsAsPeopleHaveIt) {
  for (const char* contents : {
           "%%MATRIXMARKET Matrix Coordinate PATTERN General\r\n% a\r\n\r\n3 3 2\r\n1 2\r\n3 1",
           "\xEF\xBB\xBF%%MatrixMarket matrix coordinate pattern general\r3 3 2\r1 2\r3 1\r",
           ("\n% a\n%MatrixMarket  matrix\tcoordinate pattern general \n"
            " 3\t3\t2\n1 2 9\n%\n3 1 9\n\n"),
           "My graph\n%%MatrixMarket matrix coordinate pattern general\n3 3 2\n1 2\n3 1\n",
           "%% MatrixMarket matrix coordinate real general,,\n3,3,2\n1,2,.5\n,,\n3,1,0\n# end\n",
       }) {
    EXPECT_EQ(reading_graph(contents), "3: 0>1 2>0") << contents;
  }
}

TEST(MatrixMarket, AFaultGetsItsLineAndCause) {
  const GraphExamples examples{
      {"%%MatrixMarket matrix array real general\n2 2\n1\n", ":1: this is a dense array"},
      {"%%MatrixMarket vector coordinate real general\n", ":1: the banner is not"},
      {matrix("quaternion general", ""), ":1: the field 'quaternion'"},
      {matrix("real", ""), ":1: the symmetry ''"},
      {matrix("real general", "% only\n"), ":2: the file is truncated"},
      {matrix("real general", "3 3\n"), ":2: the number of entries is missing"},
      {matrix("real general", "0 0 0\n"), ":2: the graph has no vertices"},
      {matrix("real symmetric", "3 4 0\n"), ":2: a matrix with a symmetry must be square"},
      {matrix("real general", "1 268435457 0\n"), ":2: the number of columns '268435457' is past"},
      {matrix("real general", "1e30 1 0\n"), ":2: the number of rows '1e30' is past"},
      {matrix("real general", "9 9 1073741825\n"),
       ":2: the number of entries '1073741825' is past"},
      {matrix("real general", "3 3 2\n1 2 1\n"), ":3: the file is truncated: it ends after 1 of"},
      {matrix("real general", "30 30 1\n1 2"), ":3: the file is truncated: a value is missing"},
      {matrix("complex general", "3 3 1\n1 2 1\n"), ":3: a value is missing"},
      {matrix("pattern general", "3 3 1\n\n1"), ":4: the column is missing"},
      {matrix("pattern general", "3000,3000,2\n1,2\n1,234,5\n"), ":4: this entry is not as wide"},
      {matrix("pattern general", "3 3 1\n1 2\n2 3\n"), ":4: there are more entries than the 1"},
      {matrix("pattern general", "3 3 1\r\n0 2\r\n"), ":3: the row '0' is out of range"},
      {matrix("pattern general", "5 3 1\n5 4\n"), ":3: the column '4' is out of range"},
      {matrix("pattern general", "3 3 1\n4294967297 1\n"), ":3: the row '4294967297' is out of"},
  };
  for (const auto& [contents, refusal] : examples) {
    EXPECT_THAT(reading_graph(contents), StartsWith(refusal)) << contents;
  }
  for (const char* name : {"a.mtx", "A.MTX", "a.Mtx.GZ"}) {
    EXPECT_THAT(InputFile("3 3 1\n1 2\n", name).reading(), StartsWith(":1: no %%MatrixMarket"));
  }
}

/// Whether `check` holds in a child process that may take only 256 MiB more.
template <class Check>
void expect_in_little_memory(const Check& check) {
  const auto limited = [&] {
    rlim_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    const rlimit limit{pages * ::getpagesize() + (rlim_t{256} << 20), RLIM_INFINITY};
    std::_Exit(::setrlimit(RLIMIT_AS, &limit) == 0 && check() ? 0 : 1);
  };
  EXPECT_EXIT(limited(), testing::ExitedWithCode(0), "");
}

TEST(GraphFiles, MemoryFollowsTheEdgesAndNotTheIds) {
  const InputFile cut(matrix("pattern general", "268435456 268435456 1000000000\n268435456 1\n"));
  expect_in_little_memory([&] { return cut.reading().starts_with(":3:"); });
  const InputFile one_way("268435456 1\n2 3\n", "one-way.graph");
  expect_in_little_memory([&] { return one_way.reading().starts_with(": vertex 1 lists 2"); });
  for (const std::string& contents : {std::string("0 268435455\n"), std::string("268435455 0\n"),
                                      matrix("pattern general", "268435456 1 1\n1 1\n")}) {
    const InputFile file(contents, "sparse");
    expect_in_little_memory(
        [&] { return file_source(file.path()).source.vertices == most_vertices; });
  }
}

TEST(EdgeLists, ReadAsPeopleHaveThem) {
  const std::string clean = "# Nodes: 3 Edges: 2\n# From\tTo\n5\t1\n1\t0\n";
  for (const std::string& contents : std::vector<std::string>{
           clean,
           gzipped(clean),
           gzipped("1 0\n5") + gzipped(" 1\n"),
           utf16(clean, true),
           utf16(clean, false),
           "5 1\r1 0\r5 1",
           "\xEF\xBB\xBF  1   0  \r\n\r\n% b\r\n// c\r\n5 1 # d\r\n\x1a",
           "source,target,weight\n5,1,0.5\n1, 0 ,100\n",
           "Node 1;Node 2\n5;1\n1;0;\n;;\n",
           "\"From\",\"To\",\"Note\"\n\"5\",\"1\",\"\"\n\"1\",\"0\",\"a, \"\"b\"\"\n7,8\"\n",
           ",target,source\n0,1,5\n1,0,1\n",
           "Roads, 2024\nExported by hand,,\n\nid,Source,Target\n0,5,1\n1,1,0\n",
           "source node,target node,w\n5,1,90\n1,0,80\n",
           "From node\tTo node\tlength in km\n5\t1\t90\n1\t0\t80\n",
           "id,\"Source ID\",target_id\n7,5,1\n8,1,0\n",
           "source type,source,target\n7,5,1\n8,1,0\n",
           "src_id,dst_id,src_port,dst_port\n5,1,80,80\n1,0,80,80\n",
           "a,b,c,d,e,from,to\n7,7,7,7,7,5,1\n7,7,7,7,7,1,0\n",
           "id source target\t\n7 5 1\n8 1 0\n",
           "Roads from A to B\nsource,target\n5,1\n1,0\n",
           "\"id\" \"from\" \"to\"\n7 5 1\n8 1 0\n",
           "My graph\nu,v,total\n5,1,9\n1,0,9\n",
           "# dst src\n1 5\n0 1\n",
           "# columns: weight source target\n9 5 1\n9 1 0\n",
           "source;target\n5,0;1,0\n1,0;0,0\n",
           "w;source;target\n0,5;5;1\n2;1;0\n",
           "source\tlabel\ttarget\tw\n5\t\t1\t9\n1\tNew York\t0\t9\n",
           "source,target,tags\n5,1,a;b\n1,0,c;d\n",
           "source,target,w\n5,1,9,\n1,0,9,\n",
           "source,target\n5,1\nsource,target\n1,0\n",
           "from  to  w  city\n  5   1  9  \"New York\"\n  1   0  9  Rome\n",
           "Karate\n1 0\n5 1\n",
           "1|0|x\n5|1|y\n",
           "1.000000e+00 0.000000e+00\n5.0 1.0\n",
           "1 0 {'weight': 3, 'a': 1}\n+5 01 {}\n",
           "% MatrixMarket file, converted\n1 0\n5 1\n",
           "% asym unweighted\n1 0 1 1167609600\n5 1 1 1167609601\n",
           "# Nodes: 900 Edges: 9000\n1 0\n5 1\n",
       }) {
    EXPECT_EQ(reading_graph(contents), "6: 1>0 5>1") << contents;
  }
  EXPECT_EQ(reading_graph("0 0"), "1: 0>0");
  EXPECT_EQ(reading_graph("0 1 5\n1 2 3\n2 0 4\n"), "3: 0>1 1>2 2>0");
}

TEST(EdgeLists, AFaultGetsItsLineAndCause) {
  const GraphExamples examples{
      {"", ": the file ends before any edge"},
      {"# a\nsource,target\n", ":2: the file ends before any edge"},
      {"1\n2\n", ":1: an edge needs two columns"},
      {"1,2\n3\n4,5\n", ":2: this row has 1 cell, but line 1 has 2"},
      {"1 2\n3\n4 5\n", ":2: this row is not as wide as the first"},
      {"0 1\n1,2\n2,3\n", ":2: this row has 2 cells, but line 1 has 1"},
      {"source,target,\"note\n0,1,a\n", ":1: a quote is never closed"},
      {"1,2\n3,\n", ":2: the target is missing"},
      {"1 -2\n", ":1: the target '-2' is negative"},
      {"1.5 2\n", ":1: the source '1.5' is not a whole number"},
      {"0 1\n1 2x\n", ":2: the target '2x' is not a whole number"},
      {"x 2\n1 2\n", ":1: this is neither two ids nor known headings"},
      {"cited,citing\n1,2\n", ":1: this is neither two ids nor known headings"},
      {"node degree\n1 2\n", ":1: this is neither two ids nor known headings"},
      {",u,v\n0,1,2\n", ":1: this is neither two ids nor known headings"},
      {"p sp 2 1\na 1 2 7\n", ":1: this is neither two ids nor known headings"},
      {"My graph\nsource,target\nNaN,1\n1,2\n", ":3: the source 'NaN' is not a whole number"},
      {"source,target\n0,1\n1,2\nTotal,3\n", ":4: the source 'Total' is not a whole number"},
      {"1 268435456\n", ":1: the target '268435456' is past the limit"},
      {"18446744073709551617 1\n", ":1: the source '18446744073709551617' is past the limit"},
      {"5\t1,234\n", ":1: the target '1,234' is ambiguous"},
      {"1.000;5\n", ":1: the source '1.000' is ambiguous"},
      {"source,target\n0,1\n2,1,234\n", ":3: this row has 3 cells, but line 1 has 2"},
      {"source,target,note\n0,1,\n2,1,234,\n", ":3: this row has 4 cells, but line 2 has 3"},
      {"source,target\n0;1\n", ":2: this row has 1 cell"},
      {"\"from\" \"to\"\n\"1\" 5 7\n", ":2: this row has 3 cells, but line 1 has 2"},
      {"src_kind,src_name,dst\n0,1,2\n", ":1: both 'src_kind' and 'src_name' may be the source"},
      {"source,target,note\n0,1,\"a\n1,2,b\n", ":2: a quote is never closed"},
      {"source,target,note\n0,1,\"a\n1,2,\"b\"\n", ":2: text follows a closing quote"},
      {"0,1,0\n0,0,1\n1,0,0\n", ":1: this may be an adjacency matrix"},
      {"0 7 0\n7 0 2\n0 2 0\n", ":1: this may be an adjacency matrix"},
      {"0 1 2 3 4\n", ":1: this may be an adjacency matrix"},
      {"n1,n2,n3\n0,1,0\n0,0,1\n1,0,0\n", ":2: this may be an adjacency matrix"},
      {"4 2\n0 1\n2 3\n", ":1: this may be the counts of vertices and edges"},
      {"3 4 2\n1 4 0.5\n2 3 0.5\n", ":1: this may be the counts of vertices and edges"},
      {"3 3\n2 3\n1 3\n1 2\n", ":1: this may be the counts of vertices and edges"},
      {"1,2\n#N/A,2\n", ":2: the source '#N/A' is not a whole number"},
      {"# Nodes: 90 Edges: 3\n10 20\n10 3", ":3: the file is truncated"},
  };
  for (const auto& [contents, refusal] : examples) {
    EXPECT_THAT(reading_graph(contents), StartsWith(refusal)) << contents;
  }
}

TEST(EdgeLists, ThoseThatSaySoAreUndirected) {
  const GraphExamples examples{
      {"# Undirected graph: a.txt\n# Nodes: 3 Edges: 2\n0\t1\n2\t2\n", "3: 0>1 1>0 2>2"},
      {"% sym unweighted\n1 2\n", "3: 1>2 2>1"},
      {"Source,Target,Type\n0,1,Directed\n1,2,undirected\n", "3: 0>1 1>2 2>1"},
      {"# Directed graph (each unordered pair of nodes is saved once)\n0 1\n", "2: 0>1"},
      {"# Directed graph\n# Made from an undirected one\n0 1\n", "2: 0>1"},
      {"# Friends (undirected)\n0 1\n", ":1: this may mean that edges go both ways"},
      {"# undirected: false\n0 1\n", ":1: this may mean that edges go both ways"},
      {"# Directed graph\n# Undirected graph\n0 1\n", ":2: the graph is called both"},
      {"% bip unweighted\n1 1\n", ":1: the two sides of this bipartite graph share their ids"},
      {"from,to,type\n0,1,Directed\n1,2,Mutual\n", ":3: the direction 'Mutual' is not understood"},
      {"from,to,is_directed\n0,1,no\n", ":1: the column 'is_directed' is not understood"},
  };
  for (const auto& [contents, expected] : examples) {
    const std::string found = reading_graph(contents);
    EXPECT_EQ(found.starts_with(':') ? found.substr(0, expected.size()) : found, expected)
        << contents;
  }
}

TEST(NamedVertices, AreNumberedInTheOrderOfTheirNames) {
  for (const std::string& contents : std::vector<std::string>{
           "cy ann\nann bob\n",
           "ann bob 0.5\n# a note\ncy ann 2\n",
           "cy ann {'w': 1, 'c': 2}\nann bob {}\n",
           "v3,v1\nv1,v2\n",
           "10.0.0.3 10.0.0.1\n10.0.0.1 10.0.0.2\n",
           "Weight,Target,Source\n1,\"Ash, A.\",Cy Young\n2,Bob,\"Ash, A.\"\n",
           "Flights\nsource airport;target airport\nZürich;Aachen\n Aachen ;Bern\n",
           "source,target\nsource,a\na,sink\n",
           "source,target\n\"#c\",\"#a\"\n\"#a\",\"#b\"\n",
           // Three Chinese names, which have the same low byte.
           utf16("from,to\n", true) + std::string("\0\x50,\0\0\x4E\n\0\0\x4E,\0\0\x4F", 14),
       }) {
    EXPECT_EQ(reading_graph(contents), "3: 0>1 2>0") << contents;
  }
  EXPECT_EQ(reading_graph("# Undirected graph\nfrom to\nb a\n"), "2: 0>1 1>0");
  EXPECT_EQ(reading_graph("from,to\nb,1984\na,b\n"), "3: 1>2 2>0");
  EXPECT_EQ(reading_graph("from,to\nann,Ann\n"), "2: 1>0");
}

TEST(NamedVertices, AFaultGetsItsLineAndCause) {
  const GraphExamples examples{
      {"person friend\nann bob\nbob cy\n", ":1: this may be an edge or headings"},
      {"ann knows bob\nbob knows cy\n", ":1: it is not clear which cells"},
      {"a -> b\nb -> c\n", ":1: the target '->' stands for no vertex"},
      {"a,b,x;y\nb,c,x;y\n", ":1: it is not clear which cells"},
      {"from to\nNew York Rome\n", ":2: this row has 3 cells, but line 1 has 2"},
      {"from,to\nann,bob\nbob,\n", ":3: the target is missing"},
      {"from,to\nann,bob\nbob,#N/A\n", ":3: the target '#N/A' stands for no vertex"},
      {"from,to\nann,bob\n#cy,ann\n", ":3: this may be an edge between names"},
      {"source,target\na,target\nsource,target\n", ":3: this may be an edge between names"},
      {"we are\nfrom to\nare we\n", ":1: this may be an edge between names"},
  };
  for (const auto& [contents, refusal] : examples) {
    EXPECT_THAT(reading_graph(contents), StartsWith(refusal)) << contents;
  }
}

TEST(Metis, HasEveryFormatUnderAnyName) {
  for (const char* contents : {
           "5 2\n2 4\n1\n\n1\n\n",
           "% a\n\n5 2 0\r\n 2 4 \r\n% b\r\n1\r\n\r\n1",
           "5 2 1\n2 9 4 8\n1 9\n\n1 8\n\n\n\n",
           "5 2 10\n7 2 4\n7 1\n7\n7 1\n7\n",
           "5 2 011 2\n7 0 2 9 4 8\n7 0 1 9\n7 0\n7 0 1 8\n7 0\n",
           "5 2 100\n3 2 4\n3 1\n3\n3 1\n3\n",
           "5 2 111\n3 7 2 9 4 8\n3 7 1 9\n3 7\n3 7 1 8\n3 7\n",
           "5 3 100\n2 2 4\n1 1\n\n1\n\n",
           "5 6 100\n2 2 4\n1 1\n\n1\n\n",
       }) {
    for (const char* name : {"a.graph", "A.METIS.gz", "63"}) {
      EXPECT_EQ(InputFile(contents, name).reading(), "5: 0>1 0>3 1>0 3>0") << name << contents;
    }
  }
  EXPECT_EQ(InputFile("3 3\n2 3\n1 3\n1 2\n", "a.graph").reading(), "3: 0>1 0>2 1>0 1>2 2>0 2>1");
  EXPECT_EQ(InputFile("2 2\n1 2\n1\n", "a.graph").reading(), "2: 0>0 0>1 1>0");
  EXPECT_EQ(InputFile("// a\n2 1\n#b\n2\n # c\n1\n", "a.graph").reading(), "2: 0>1 1>0");
}

TEST(Metis, AFaultGetsItsLineAndCause) {
  const GraphExamples examples{
      {"% a\n", ":1: the file ends before its header"},
      {"0 1\n1 2\n", ":1: the graph has no vertices (if this is an edge list"},
      {"268435457 1\n", ":1: the number of vertices '268435457' is past the limit"},
      {"2 1 2\n2\n1\n", ":1: the format '2' is not"},
      {"2 1\n3\n1\n", ":2: the neighbour '3' is out of range"},
      {"2 1\n1\n0\n", ":3: the neighbour '0' is out of range"},
      {"2 1 1\n2 5\n1\n", ":3: a weight that the header's format calls for is missing"},
      {"2 1\n2\n\n1\n", ":4: there are more lines than the 2 vertices declared"},
      {"3 2\n2\n1 3\n", ":3: the file is truncated: it ends after 2 of its 3 vertices"},
      {"2 2\n2\n1\n", ":1: the header declares 2 edges"},
      {"3 1\n2\n\n1\n", ": vertex 1 lists 2, which does not list it"},
  };
  for (const auto& [contents, refusal] : examples) {
    EXPECT_THAT(InputFile(contents, "a.graph").reading(), StartsWith(refusal)) << contents;
  }
}

TEST(Metis, AVertexMayHaveALineOfMegabytes) {
  constexpr std::uint64_t leaves = 300'000;
  std::string contents = std::to_string(leaves + 1) + ' ' + std::to_string(leaves) + '\n';
  for (std::uint64_t leaf = 2; leaf <= leaves + 1; ++leaf) contents += std::to_string(leaf) + ' ';
  for (std::uint64_t leaf = 0; leaf < leaves; ++leaf) contents += "\n1";
  EXPECT_EQ(file_source(InputFile(contents).path()).summary,
            "300001 vertices and 600000 edges (METIS)");
}

TEST(GraphFiles, TheSummarySaysWhatWasRead) {
  const GraphExamples examples{
      {"0 1\n", "2 vertices and 1 edge (an edge list from column 1 to column 2, directed)"},
      {"# Undirected graph\nTo,From\na,b\n",
       "2 vertices and 2 edges (an edge list of names from 'From' to 'To', 1 undirected row "
       "mirrored)"},
      {matrix("pattern symmetric", "3 3 1\n2 1\n"),
       "3 vertices and 2 edges (Matrix Market, mirrored)"},
  };
  for (const auto& [contents, summary] : examples) {
    EXPECT_EQ(file_source(InputFile(contents).path()).summary, summary);
  }
}

TEST(GraphFiles, ALineHasALimit) {
  EXPECT_THAT(reading_graph("1 2\n3 4 " + std::string(TextFile::longest_line, 'x')),
              StartsWith(":2: the line is over 64 MiB"));
}

TEST(GraphFiles, OtherKindsOfFileAreNamed) {
  EXPECT_THAT(reading_graph(gzipped(std::string(257, '\0') + "ustar" + '\0')),
              HasSubstr("tar archive"));
  EXPECT_THAT(reading_graph(utf16("1 2\n", true) + '3'), HasSubstr("truncated"));
  EXPECT_THAT(reading_graph(utf16("1 2\n", true) + "\x01\xDC"), HasSubstr("not valid UTF-16"));
  EXPECT_THAT(reading_graph("BZh91AY&SY"), HasSubstr("bzip2"));
  EXPECT_THAT(reading_graph(std::string("1\0 \0", 4)), HasSubstr("is not text"));
  const GraphExamples paths{
      {"/", "Is a directory"}, {"/dev/zero", "is not text"}, {"/no/g", "No such"}};
  for (const auto& example : paths) {
    EXPECT_THAT([&] { read_graph(example.first); },
                ThrowsMessage<BadFile>(HasSubstr(example.second)));
  }
}

TEST(GraphFiles, GzipDataThatIsCutOrDamagedIsRefused) {
  std::string bytes = gzipped("1 2\n3 4\n5 6\n");
  for (std::size_t length = 2; length < bytes.size(); ++length) {
    EXPECT_THAT(reading_graph(bytes.substr(0, length)), HasSubstr("truncated")) << length;
  }
  bytes[bytes.size() - 5] ^= 1;
  EXPECT_THAT(reading_graph(bytes), HasSubstr("damaged"));
}

TEST(GraphFiles, LinesAreCountedAcrossReads) {
  // Over five shifts, every byte of a line comes at the end of a read.
  for (std::size_t shift = 0; shift < 5; ++shift) {
    std::string contents(shift, ' ');
    for (int line = 0; line < 60'000; ++line) contents += "1 2\r\n";
    EXPECT_EQ(reading_graph(contents), "3: 1>2");
    EXPECT_THAT(reading_graph(utf16(contents + "1\r\n", true)), StartsWith(":60001: "));
    EXPECT_THAT(reading_graph(contents + "1\r\n"), StartsWith(":60001: "));
  }
}

TEST(GraphSources, IdentityFollowsTheGraph) {
  const auto source_of = [](const std::string& contents) {
    return file_source(InputFile(contents).path()).source;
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
  const InputFile file("0 7\n");
  const GraphSource before = file_source(file.path()).source;
  file.write("1 7\n7 2\n");
  const GraphSource after = file_source(file.path()).source;
  file.write("");
  EXPECT_EQ(edges_of(*load_graph(after, 1)), (Edges{{1, 7}, {7, 2}}));
  const auto graph = load_graph(before, 1);
  EXPECT_EQ(edges_of(*graph), (Edges{{0, 7}}));
  EXPECT_EQ(load_graph(before, 2), graph);
  EXPECT_THROW(load_graph({.digest = 1}, 1), std::runtime_error);
}

}  // namespace
}  // namespace gpumalloc::bench
