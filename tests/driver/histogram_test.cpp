#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>
#include <string>
#include <utility>
#include <vector>

#include "apps/gpumalloc-bench/axes/histogram_file.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"
#include "bench/inputs/text_file.hpp"
#include "tests/driver/process.hpp"

namespace gpumalloc::driver {
namespace {

using testing::StartsWith;

class Histograms : public testing::Test {
 protected:
  /// `16×3 64×1`, or the refusal after the path, from its colon.
  std::string reading(const std::string& contents) {
    directory_.write("h", contents);
    const std::string path = directory_.path() / "h";
    try {
      std::vector<std::string> bins;
      for (const auto& [size, count] : read_histogram(path, {0, bench::tebibyte}).bins) {
        bins.push_back(formatted("{}×{}", size, count));
      }
      return join(bins, " ");
    } catch (const bench::BadFile& error) {
      return std::string(error.what()).substr(path.size());
    }
  }

 private:
  Scratch directory_;
};

TEST_F(Histograms, ReadAsSpreadsheetsSaveThem) {
  for (const char* contents : {
           "16,3\n1024,2000",
           "size,count\n1024,1500\n16,3\n64,0\n1024,500\n",
           "\xEF\xBB\xBFSize,Count\r\n16,3\r\n,\r\n\r\n1024,2000\r\n",
           "sep=;\rsize;count\r16;3\r1024;2000\r",
           "size\tcount\n16\t3\n1,024\t2,000\n",
           "  16   3\n# a note\n1024 2000\n",
           "size count\n16 3\n1024 2000\n",
           "\"size\",\"count\"\n\"16\",\"3\"\n\"1,024\",\"2,000\"\n",
           "Größe;Anzahl\n16;3\n1.024;2.000\n",
           "size;count\n16,00;3,00\n1.024,00;2\u00A0000,00\n",
           "size,count\n16.0,3.0\n1.024E+03,2e3\n",
           "size,count\n16 B,3\n1 KiB,2k\n",
           "Size (KiB),Count\n0.015625,3\n1,2000\n",
           "size,count\n=\"16\",'3\n1'024,+2000\n",
           "count,size\n3,16\n2000,1024\n",
           "# count,size\n3,16\n# 1,1\n2000,1024\n",
           "# Request count, by size\n# 5,5\n16,3\n1024,2000\n",
           "bytes,allocs,total size\n16,3,48\n1024,2000,2048000\n",
           "bytes,calls,cumulative count\n16,3,3\n1024,2000,2003\n",
           "size class,Sum of count\n16,3\n1024,2000\n",
           "n,bytes\n3,16\n2000,1024\n",
           ",size,count\n0,16,3\n1,1024,2000\n",
           ",16,3,,\n,1024,2000,,\n",
           ("Total bytes,Request size,Calls,Note\n48,16,3,\"a, "
            "\"\"b\"\"\n7,8\"\n2048000,1024,2000,5\" disk\n"),
           ("2024 sizes by "
            "count,,\nExported,2024-05-01\n\nsize,count\n16,3\n1024,2000\nTotal,2003\n"),
           "Sizes and counts\n16,3\n1024,2000\n",
           "Row Labels,Count of size\n16,3\n1024,2000\nGrand Total,2003\n",
           "Bin,Frequency\n16,3\n1024,2000\nMore,0\n,2003\n",
           "size,count\n16,3\nsize,count\n1024,2000\n",
           "16,3,a;b\n1024,2000,c\n",
       }) {
    EXPECT_EQ(reading(contents), "16×3 1024×2000") << contents;
  }
}

TEST_F(Histograms, AHeadingGivesTheUnit) {
  EXPECT_EQ(reading("Size (MB),Count\n2,1\n"), "2097152×1");
  EXPECT_EQ(reading("size_gib,count\n0.5,1\n"), "536870912×1");
}

TEST_F(Histograms, AFaultGetsItsLineAndCause) {
  const std::vector<std::pair<std::string, std::string>> examples{
      {"", ": no row has a size and a count"},
      {"size,count\n", ": no size has a count above zero"},
      {"16,0\n", ": no size has a count above zero"},
      {"16\n32\n", ":1: '16' is not a size and a count"},
      {"16,many\n32,1\n", ":1: the count 'many' is not a whole number"},
      {"small,5\n32,1\n", ":1: the size 'small' is not a whole number"},
      {"size,count\n16,1\n32\n", ":3: the count is missing"},
      {"size,count\n16,1\n,1\n", ":3: the size is missing"},
      {"size,count\n16,1\nMore,4\n", ":3: the size 'More' is not a whole number"},
      {"size,count\n#REF!,1\n16,1\n", ":2: the size '#REF!' is not a whole number"},
      {"size,count\n-16,1\n", ":2: the size '-16' is negative"},
      {"size,count\n16-32,1\n", ":2: the size '16-32' is not a whole number"},
      {"size,count\n16,0.25\n", ":2: the count: '0.25' is not a whole number"},
      {"size,count\n16,25%\n", ":2: the count '25%' is not a whole number"},
      {"size,count\n2T,1\n", ":2: the size: '2t' is too large"},
      {"size,count\n1.024,1\n", ":2: the size '1.024' is ambiguous"},
      {"size;count\n16,000;1\n", ":2: the size '16,000' is ambiguous"},
      {"size,count\n1,024,5\n", ":2: a number stands beyond the headings"},
      {"0,16,3\n", ":1: there are more than two numbers"},
      {"size class,bytes,count\n0,16,3\n", ":2: there are more than two numbers"},
      {"block size count total\n16 3 48\n", ":2: there are more than two numbers"},
      {"alloc count block size\n3 16\n", ":1: this may be a title, or headings"},
      {"16,9007199254740992\n32,1\n", ":2: the counts add up"},
      {"16,1\n32,1,\"open\n64,1\n", ":2: a quote is never closed"},
      {"PK\3\4", ": is a zip archive or a workbook"},
  };
  for (const auto& [contents, refusal] : examples) {
    EXPECT_THAT(reading(contents), StartsWith(refusal)) << contents;
  }
}

TEST_F(Histograms, TheLimitOnSizesIsExact) {
  std::string contents;
  for (std::size_t size = 1; size <= most_histogram_sizes; ++size)
    contents += formatted("{},1\n", size);
  EXPECT_THAT(reading(contents), testing::EndsWith(" 100000×1"));
  EXPECT_THAT(reading(contents + "0,1\n"), StartsWith(":100001: there are more than 100000"));
}

TEST_F(Histograms, AnyTextGivesBinsOrARefusal) {
  const std::vector<std::string> pieces{"16", "1",  "000", ",", ",",     ";",    "\n",
                                        "\n", "\"", ".",   " ", "\t",    "size", "count",
                                        "k",  "e9", "=",   "'", "total", "-",    "\xA0"};
  for (unsigned seed = 0; seed < 1000; ++seed) {
    std::mt19937 engine(seed);
    std::string contents = seed % 2 == 0 ? "size,count\n8,1\n" : "";
    for (auto left = engine() % 12; left > 0; --left) contents += pieces[engine() % pieces.size()];
    ASSERT_THAT(reading(contents), testing::MatchesRegex(":[0-9]*:? .+|([0-9]+×[1-9][0-9]* ?)+"))
        << seed;
  }
}

}  // namespace
}  // namespace gpumalloc::driver
