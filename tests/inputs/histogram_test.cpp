#include "bench/inputs/histogram.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>
#include <string>
#include <utility>
#include <vector>

#include "tests/inputs/input_file.hpp"

namespace gpumalloc::bench {
namespace {

using std::to_string;
using testing::StartsWith;
using Examples = std::vector<std::pair<std::string, std::string>>;

/// `16x3 64x1`, or the refusal after the path, from its colon.
std::string reading(const std::string& contents) {
  const InputFile file(contents);
  return file.or_refusal([&] {
    const SizeHistogram histogram = read_histogram(file.path(), {0, tebibyte}).histogram;
    std::string bins;
    for (const auto& [size, count] : histogram.bins) {
      bins.append(" ").append(to_string(size)).append("x").append(to_string(count));
    }
    return bins.substr(1);
  });
}

TEST(Histograms, ReadAsSpreadsheetsSaveThem) {
  for (const char* contents : {
           "16,3\n1024,2000",
           "size,count\n1024,1500\n16,3\n64,0\n1024,500\n",
           "\xEF\xBB\xBFSize,Count\r\n16,3\r\n,\r\n\r\n1024,2000\r\n",
           "sep=;\rsize;count\r16;3\r1024;2000\r",
           "size\tcount\n16\t3\n1,024\t2,000\n",
           "  16   3\n# a note\n1024 2000\n",
           "size count\n16 3\n1024 2000\n",
           "\"size\",\"count\"\n\"16\",\"3\"\n\"1,024\",\"2,000\"\n",
           "size;count\n16;3\n1.024;2.000\n",
           "size;count\n16,00;3,00\n1.024,00;2\u00A0000,00\n",
           "size,count\n16.0,3.0\n1.024E+03,2e3\n",
           "size,count\n16 B,3\n1 KiB,2k\n",
           "Size (KiB),Count\n0.015625,3\n1,2000\n",
           "size,count\n16,3\n1'024,+2000\n",
           "count,size\n3,16\n2000,1024\n",
           "qty,length\n3,16\n2000,1024\n",
           "numCalls,allocSizeBytes\n3,16\n2000,1024\n",
           "Number of allocations|Number of bytes\n3|16\n2000|1024\n",
           "# count,size\n3,16\n# 1,1\n2000,1024\n",
           "# columns: count size\n3,16\n2000,1024\n",
           "# Taken with an 8 GiB heap\n16,3\n1024,2000\n",
           "bytes,allocs,total size\n16,3,48\n1024,2000,2048000\n",
           "bytes,calls,cumulative count\n16,3,3\n1024,2000,2003\n",
           "size,bytes,count,count %\n16,48,3,0.1\n1024,2048000,2000,99.9\n",
           "n,bytes\n3,16\n2000,1024\n",
           ",size,count\n0,16,3\n1,1024,2000\n",
           ",16,3,,\n,1024,2000,,\n",
           "Request size,Calls,Note\n16,3,\"a, \"\"b\"\"\n7,8\"\n1024,2000,5\" disk\n",
           "2024 sizes,,\nExported,2024-05-01\n\nsize,count\n16,3\n1024,2000\nTotal,2003\n",
           "Allocation sizes,\nMarch,\nsize,count\n16,3\n1024,2000\n",
           "Sizes and counts\n16,3\n1024,2000\n",
           "size,Count of size\n16,3\n1024,2000\nGrand Total,2003\n",
           "kernel,size,count\na,16,3\nb,1024,2000\nTotal,1040,2003\n",
           "size,frequency\n16,3\n1024,2000\n,2003\n",
           "size,count\n16,3\nsize,count\n1024,2000\n",
           "16,3,a\n1024,2000,c\n",
       }) {
    EXPECT_EQ(reading(contents), "16x3 1024x2000") << contents;
  }
}

TEST(Histograms, AListHasOneRequestToARow) {
  for (const char* contents : {
           "16\n4096\n16\n",
           "16\r\n\r\n 4096 \r\n# a note\r\n16",
           "size\n16\n4096\n16\n",
           "Trace of run 5\nRequested bytes\n16\n4,096\n16\n",
           "16 B\n4 KiB\n16 B\n",
           "16\n4k\n1.6e1\n",
           "size,\n16,\n4096,\n16,\n",
           "size,remarks\n16,a\n4096,\n16,b\n",
           "thread_id,size\n0,16\n1,4096\n2,16\n",
       }) {
    EXPECT_EQ(reading(contents), "16x2 4096x1") << contents;
  }
}

TEST(Histograms, UnitsAreExact) {
  const Examples examples{
      {"Size (MB),Count\n2,1\n", "2097152x1"},
      {"size_gib,count\n0.5,1\n", "536870912x1"},
      {"Length (KB),Qty\n4,1\n", "4096x1"},
      {"size in kilobytes\n4\n", "4096x1"},
      {"Sizes in KB\nsize (KB),count\n4,3.2M\n", "4096x3200000"},
      {"0,5\n16,9007199254740987\n", "0x5 16x9007199254740987"},
  };
  for (const auto& [contents, bins] : examples) EXPECT_EQ(reading(contents), bins) << contents;
}

TEST(Histograms, AFaultGetsItsLineAndCause) {
  const Examples examples{
      {"", ": no row has a size"},
      {"size,count\n", ": no row has a size"},
      {"16,0\n", ": no size has a count above zero"},
      {"0\n0\n", ": every size with a count is 0, which makes no request"},
      {"0,5\n16,0\n", ": every size with a count is 0, which makes no request"},
      {"16,many\n32,1\n", ":1: the count 'many' is not a whole number"},
      {"size,count\n16,1\n32\n", ":3: this row has 1 cell, but line 1 has 2"},
      {"size,count\n16,1\n32,\n", ":3: the count is missing"},
      {"size,count\n16,1\n,1\n", ":3: the size is missing"},
      {"size,count\n#REF!,1\n16,1\n", ":2: the size '#REF!' is not a whole number"},
      {"size,count\n-16,1\n", ":2: the size '-16' is negative"},
      {"size,count\n16-32,1\n", ":2: the size '16-32' is not a whole number"},
      {"size,count\n16 words,1\n", ":2: the size '16 words' is not a whole number"},
      {"size,count\n16,0.25\n", ":2: the count '0.25' is not a whole number"},
      {"size,count\n16,25%\n", ":2: the count '25%' is not a whole number"},
      {"size,count\n2T,1\n", ":2: the size '2T' is not from 0 to 1099511627776"},
      {"16,9007199254740992\n32,1\n", ":2: the counts add up"},
      {"size,count,note\n16,1,\"open\n64,1,\n", ":2: a quote is never closed"},
      {"PK\3\4", ": is a zip archive or a workbook"},
  };
  for (const auto& [contents, refusal] : examples) {
    EXPECT_THAT(reading(contents), StartsWith(refusal)) << contents;
  }
}

TEST(Histograms, WhatIsAmbiguousIsRefused) {
  const Examples examples{
      {"size,count\n1.024,1\n", ":2: the size '1.024' is ambiguous"},
      {"size;count\n16,000;1\n", ":2: the size '16,000' is ambiguous"},
      {"size\tcount\n16,000\t1\n", ":2: the size '16,000' is ambiguous"},
      {"size (KiB);count\n1.500;1\n", ":2: the size '1.500' is ambiguous"},
      {"4,096\n8,192\n", ":1: the count '096' is ambiguous"},
      {"16\n32\n64,300\n128\n256\n", ":3: the size '64,300' is ambiguous"},
      {"size\n1,500\n2,500\n", ":2: this row has 2 cells, but line 1 has 1"},
      {"size,count\n1,024,5\n", ":2: this row has 3 cells, but line 1 has 2"},
      {"0,16,3\n", ":1: the cell '3' is a third number"},
      {"Anzahl;Umfang\n3;16\n", ":1: the size 'Anzahl' is no number, nor a known heading"},
      {"latency\n16\n", ":1: the size 'latency' is no number, nor a known heading"},
      {"Bin,Frequency\n16,3\n", ":1: no heading is understood as the size"},
      {"size class,count\n1,3\n", ":1: no heading is understood as the size"},
      {"size (words),count\n1,3\n", ":1: no heading is understood as the size"},
      {"log2 size,count\n4,3\n", ":1: no heading is understood as the size"},
      {"total bytes,count\n48,3\n", ":1: no heading is understood as the size"},
      {"size,cumulative count\n16,3\n", ":1: 'cumulative count' is not understood"},
      {"size,count (%)\n16,100\n", ":1: 'count (%)' is not understood"},
      {"size,live allocs\n16,1\n", ":1: 'live allocs' is not understood"},
      {"request number,size\n1,16\n", ":1: 'request number' is not understood"},
      {",size\n16,3\n", ":1: column 1 is not understood"},
      {"# step size\n1 16\n", ":1: 'step' is not understood"},
      {"length,bytes,count\n2,16,3\n", ":1: both 'length' and 'bytes' may be the size"},
      {"Sizes in KB of run 5\nsize,count\n4,3\n", ":1: 'kb' may change what the numbers mean"},
      {"# Cumulative\nsize,count\n4,3\n", ":1: 'cumulative' may change"},
      {"# The count of each size\n3,16\n", ":1: 'count' may change"},
      {"size,unit,count\n16,B,1\n4,KB,3\n", ":3: the cell 'KB' is not understood"},
      {"op,size,count\nmalloc,16,3\nfree,16,3\n", ":3: the cell 'free' is not understood"},
      {"kernel,size,count\na,16,3\nTotal,48,5\n",
       ":3: the size '48' is in a total that does not add up"},
      {"kernel,size,count\na,16,3\nb,32,4\nc,64,5\nAll,112,12\n",
       ":5: this is the sum of the rows"},
  };
  for (const auto& [contents, refusal] : examples) {
    EXPECT_THAT(reading(contents), StartsWith(refusal)) << contents;
  }
}

TEST(Histograms, TheSummarySaysWhatWasRead) {
  const Examples examples{
      {"Calls,Size (KiB)\n3,1\n1,2\n",
       "4 requests of 2 sizes, with a mean of 1280.0 bytes (sizes from 'Size (KiB)', counts from "
       "'Calls')"},
      {"1\n2\n2\n",
       "3 requests of 2 sizes, with a mean of 1.7 bytes (sizes from column 1, one to a row)"},
  };
  for (const auto& [contents, summary] : examples) {
    EXPECT_EQ(read_histogram(InputFile(contents).path(), {0, tebibyte}).summary, summary);
  }
}

TEST(Histograms, TheLimitOnSizesIsExact) {
  std::string contents;
  for (std::size_t size = 1; size <= most_histogram_sizes; ++size)
    contents += to_string(size) + ",1\n";
  EXPECT_THAT(reading(contents), testing::EndsWith(" 100000x1"));
  EXPECT_THAT(reading(contents + "0,1\n"), StartsWith(":100001: there are more than 100000"));
}

TEST(Histograms, AnyTextGivesBinsOrARefusal) {
  const std::vector<std::string> pieces{"16", "1",  "000", ",", ",",     ";",    "\n",
                                        "\n", "\"", ".",   " ", "\t",    "size", "count",
                                        "k",  "e9", "#",   "'", "total", "-",    "\xA0"};
  for (unsigned seed = 0; seed < 3000; ++seed) {
    std::mt19937 engine(seed);
    std::string contents = seed % 2 == 0 ? "size,count\n8,1\n" : "";
    for (auto left = engine() % 12; left > 0; --left) contents += pieces[engine() % pieces.size()];
    ASSERT_THAT(reading(contents), testing::MatchesRegex(":[0-9]*:? .+|([0-9]+x[1-9][0-9]* ?)+"))
        << seed;
  }
}

}  // namespace
}  // namespace gpumalloc::bench
