// What the driver does for workloads that have files, no phases, or options of their own.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <string>
#include <utility>
#include <vector>

#include "apps/gpumalloc-bench/cli/commands.hpp"
#include "apps/gpumalloc-bench/output/case_columns.hpp"
#include "apps/gpumalloc-bench/output/csv.hpp"
#include "apps/gpumalloc-bench/output/result_tables.hpp"
#include "apps/gpumalloc-bench/results/json.hpp"
#include "apps/gpumalloc-bench/run/case_result.hpp"
#include "tests/driver/fake_registry.hpp"
#include "tests/driver/process.hpp"

namespace gpumalloc::driver {
namespace {

using nlohmann::json;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

constexpr const char* digest_of_mix = "histogram:98a9ae3872297294";

const bench::Registry& wider_registry() {
  static const bench::Registry registry = [] {
    using bench::OptionKind;
    bench::Registry made = fake_registry();
    const auto run = [](bench::Trial&) {};
    made.workloads.push_back(
        {.name = "filling",
         .options = {bench::with_defaults(bench::request_options(),
                                          {{"size", "16-4096", "16-64"}})[0],
                     {"fill", 0, OptionKind::count, "Percent", "0,50", "0,50", 0, 99},
                     {"iterations", 0, OptionKind::count, "Fills", "2", "2", 0, 9}},
         .run = run,
         .metrics = {{"utilization", bench::Unit::share, "held", {}, true},
                     {"largest_block", bench::Unit::bytes, "largest", {}, true}},
         .expects_nulls = true});
    made.workloads.push_back({.name = "edges", .options = {bench::graph_option()}, .run = run});
    const bench::Option sources{.name = "sources",
                                .kind = OptionKind::word,
                                .gpu_default = "uniform",
                                .cpu_default = "uniform",
                                .words = {"uniform", "window"}};
    bench::Option window{"window", 0, OptionKind::count, "Vertices", "32", "32", 1, 99};
    window.only_with = {"sources", "window"};
    made.workloads.push_back({.name = "sliding", .options = {sources, window}, .run = run});
    return made;
  }();
  return registry;
}

std::vector<bench::Case> bump_cases(Axes axes) {
  axes.emplace("allocator", "bump");
  return cases_in(plan_of(axes, wider_registry()));
}

Words values(const std::string& name, Axes axes) {
  Words texts;
  for (const bench::Case& spec : bump_cases(std::move(axes)))
    texts.push_back(value_text(spec.params.at(name)));
  return texts;
}

ResultFile results_of(const bench::Case& spec, bench::Measurement measurement = {}) {
  ResultFile file = file_of({make_result(spec, std::move(measurement))});
  file.declare(spec.workload->metrics);
  return file;
}

TEST(Workloads, ADefaultMayBeAList) {
  EXPECT_EQ(values("fill", {{"workload", "filling"}}), (Words{"0", "50"}));
  EXPECT_EQ(values("fill", {{"workload", "filling"}, {"fill", "99"}}), Words{"99"});
}

TEST(Workloads, ASharedOptionKeepsEachOnesDefaultAndLimits) {
  EXPECT_EQ(values("iterations", {{"workload", "churn,filling"}, {"fill", "0"}}),
            (Words{"32", "32", "2"}));
  EXPECT_THAT([] { bump_cases({{"workload", "churn,filling"}, {"iterations", "10"}}); },
              ThrowsMessage<UsageError>(HasSubstr("the most is 9 (in filling)")));
  EXPECT_EQ(bump_cases({{"workload", "edges"}, {"iterations", "0"}}).size(), 1);
}

TEST(Workloads, AnOptionThatGoesWithAWordShapesOnlyTheCasesWithIt) {
  Words lines;
  for (const bench::Case& spec :
       bump_cases({{"workload", "sliding"}, {"sources", "uniform,window"}, {"window", "8,16"}})) {
    lines.push_back(case_arguments(spec));
  }
  const std::string start = "-a bump -w sliding -m per-thread --sources ";
  EXPECT_EQ(lines, (Words{start + "uniform --seed 1", start + "window --window 8 --seed 1",
                          start + "window --window 16 --seed 1"}));
}

TEST(Workloads, AnOptionWithoutItsWordIsNoticed) {
  const auto notices = [](Axes axes) {
    axes.insert({{"workload", "churn,sliding"}, {"window", "8"}});
    return plan_of(axes, wider_registry()).notices();
  };
  const Words ignored{"--window is ignored: it needs --sources window"};
  EXPECT_EQ(notices({}), ignored);
  EXPECT_EQ(notices({{"sources", "uniform"}}), ignored);
  EXPECT_EQ(notices({{"sources", "uniform,Window"}}), Words{});
}

TEST(Workloads, HelpHasEachOnesDefault) {
  const std::string help = parse_command_line(wider_registry(), Words{"name", "--help"}).answer;
  for (const char* part : {"in filling: 16-4096; 16-64 on the CPU", "in filling: Fills (2)",
                           "Axes of filling:\n  --fill", "--size-histogram"}) {
    EXPECT_THAT(help, HasSubstr(part));
  }
}

TEST(Workloads, OneWithoutPhasesShowsItsMetricsAndMayExpectNulls) {
  bench::Measurement measurement{.requests = 10, .failed = 4};
  measurement.metrics = {{"utilization", 0.9316}, {"largest_block", 3 << 19}};
  ResultFile results = results_of(bump_cases({{"workload", "filling"}}).at(0), measurement);
  measurement.failed_check = "overlap";
  results.results.push_back(
      results_of(bump_cases({{"workload", "filling"}}).at(1), measurement).results[0]);
  EXPECT_EQ(draw_text(result_tables(results)),
            R"(filling on Test: size 16-4096, iterations 2, seed 1

  fill  allocator  mode        status       utilization  largest_block
     0  bump       per-thread  ok                 93.2%        1.50MiB
    50  bump       per-thread  corrupt [1]            -              -

  [1] overlap
)");
  EXPECT_THAT(results_csv(results), HasSubstr(",ok,,10,4,0,,1572864,0.9316,"));
}

TEST(Workloads, AMetricIsShownInItsUnit) {
  using bench::Unit;
  EXPECT_EQ(metric_text({.unit = Unit::share}, 1), "100.0%");
  EXPECT_EQ(metric_text({.unit = Unit::bytes}, 1023), "1023B");
  EXPECT_EQ(metric_text({.unit = Unit::bytes}, 0x1p33), "8.00GiB");
  EXPECT_EQ(metric_text({.unit = Unit::us}, 4), "4.00");
  EXPECT_EQ(metric_text({.unit = Unit::ns}, 96), "96");
  EXPECT_EQ(metric_text({.unit = Unit::count}, 30), "30");
}

class Files : public ::testing::Test {
 protected:
  std::string file(const std::string& name, const std::string& contents) {
    directory.write(name, contents);
    return directory.path() / name;
  }
  std::string mix() { return file("mix.csv", "size,count\n16,3\n1024,2000\n"); }
  Finished run(const std::string& options) {
    return Process(directory,
                   "gpumalloc-bench --executor cpu -t 128 --heap 64M --samples 1 " + options)
        .wait();
  }

  Scratch directory;
};

TEST_F(Files, AHistogramsIdentityIsItsBins) {
  const std::string same = file("a, b.csv", "1024;2000\r\n16;3\r\n");
  const std::string other = file("other.csv", "16,3\n1024,2001\n");
  const Words sizes = values("size", {{"workload", "no-floor"},
                                      {"size", "8"},
                                      {"size-histogram", join(Words{mix(), same, other}, ",")}});
  EXPECT_THAT(sizes, ::testing::ElementsAre("8", digest_of_mix, ::testing::Ne(digest_of_mix)));
  EXPECT_EQ(values("size", {{"workload", "no-floor"}, {"size-histogram", same}}),
            Words{digest_of_mix});
}

TEST_F(Files, RecordsHoldADigestAndThePathApart) {
  const std::string path = file("it's.txt", "0 1\n");
  const bench::Case spec = bump_cases({{"workload", "edges"}, {"graph", path}}).at(0);
  const json record = json::parse(json_text(results_of(spec).results[0]));
  const std::string digest = record["params"]["graph"];
  EXPECT_THAT(digest, ::testing::MatchesRegex("file:[0-9a-f]{16}"));
  EXPECT_EQ(record["inputs"], (json{{"graph", {{"path", path}}}}));
  EXPECT_THAT(results_csv(results_of(spec)), HasSubstr(fmt::format("{},1,{},ok", digest, path)));
  EXPECT_THAT(case_arguments(spec), ::testing::EndsWith("/it'\\''s.txt' --seed 1"));
}

TEST_F(Files, GraphsAreScalesOrFiles) {
  EXPECT_EQ(values("graph", {{"workload", "edges"}}), Words{"rmat:18"});
  EXPECT_EQ(values("graph", {{"workload", "edges"}, {"graph", "RMAT:4:8:2,rmat:6"}}),
            (Words{"rmat:4", "rmat:6", "rmat:8"}));
  const std::vector<std::pair<std::string, std::string>> faults{
      {"rmat:27", "--graph: '27' is too large"},
      {"rmat:", "is not a count"},
      {"rmat:4,", "a value is empty"},
      {"/no/such.mtx", "--graph: /no/such.mtx: No such file"},
      {file("bad", "0,1\n2,\n"), "/bad:2: the target is missing"}};
  for (const auto& fault : faults) {
    EXPECT_THAT([&] { bump_cases({{"workload", "edges"}, {"graph", fault.first}}); },
                ThrowsMessage<UsageError>(HasSubstr(fault.second)));
  }
}

TEST_F(Files, AHistogramThatShapesNothingIsNoticed) {
  EXPECT_EQ(plan_of({{"workload", "edges"}, {"size-histogram", mix()}}, wider_registry())
                .notices()
                .back(),
            "--size-histogram is ignored: none of these workloads has it");
}

TEST_F(Files, TheBinsOfAllCasesAreLimited) {
  std::string contents;
  for (int size = 1; size <= 1000; ++size) contents += fmt::format("{},1\n", size);
  EXPECT_THAT(
      [&] { bump_cases({{"size-histogram", file("h", contents)}, {"threads", "1:5001:1"}}); },
      ThrowsMessage<UsageError>(HasSubstr("10002000 bins")));
}

TEST_F(Files, TheProgramRunsAHistogramAndRecordsIt) {
  mix();
  const Finished done =
      run("-a bump-debr -w alloc-free,churn -m per-thread,async-per-warp "
          "--size-histogram mix.csv --json j");
  ASSERT_EQ(done.code, 0) << done.err;
  EXPECT_THAT(done.out, HasSubstr("size mix.csv"));
  EXPECT_THAT(done.err, HasSubstr("mix.csv: read 2003 requests of 2 sizes, with a mean of 1022.5"));
  const json records = json::parse(directory.read("j"))["results"];
  ASSERT_EQ(records.size(), 6);
  for (const json& record : records) {
    EXPECT_EQ(record["status"], "ok");
    EXPECT_EQ(record["params"]["size"], digest_of_mix);
    EXPECT_EQ(record["inputs"],
              json::parse(R"({"size": {"path": "mix.csv", "bins": [[16, 3], [1024, 2000]]}})"));
    EXPECT_TRUE(record["phases"].front().contains("floor_ratio"));
  }
}

TEST_F(Files, AGraphWithUniformSourcesHasNoWindow) {
  const Finished done =
      run("-a turnstile -w graph --graph rmat:4 --sources uniform --window 8,16 --json -");
  ASSERT_EQ(done.code, 0) << done.err;
  const json records = json::parse(done.out)["results"];
  ASSERT_EQ(records.size(), 1);
  EXPECT_EQ(records[0]["status"], "ok");
  EXPECT_FALSE(records[0]["params"].contains("window"));
}

TEST_F(Files, TheProgramRefusesABadFileAndKeepsAGoodOne) {
  file("bad.csv", "16,1\n32,x\n");
  const Finished bad = run("--size-histogram bad.csv");
  EXPECT_EQ(bad.code, 2);
  EXPECT_EQ(bad.err,
            "gpumalloc-bench: --size-histogram: bad.csv:2: the count 'x' is not a whole number\n");

  mix();
  const Finished overwriting = run("--size-histogram mix.csv --csv ./mix.csv");
  EXPECT_EQ(overwriting.code, 2);
  EXPECT_THAT(overwriting.err, HasSubstr("is an input"));
}

}  // namespace
}  // namespace gpumalloc::driver
