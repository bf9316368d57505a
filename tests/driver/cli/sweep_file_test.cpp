// From a sweep file and a command line to tasks, with nothing run.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "apps/gpumalloc-bench/cli/commands.hpp"
#include "apps/gpumalloc-bench/cli/sweep_file.hpp"
#include "tests/driver/fake_registry.hpp"
#include "tests/driver/process.hpp"

namespace gpumalloc::driver {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

class SweepFileTest : public ::testing::Test {
 protected:
  Plan sweep(const std::string& text, std::string_view arguments = "") {
    directory.write("s.json", text);
    std::vector<std::string> argv{"name", "sweep", directory.path() / "s.json"};
    for (const std::string_view word : split(arguments, ' ')) {
      if (!word.empty()) argv.emplace_back(word);
    }
    return {fake_registry(), read_sweep_file(fake_registry(), argv[2]),
            parse_command_line(fake_registry(), argv).options};
  }

  std::vector<Task> tasks(const std::string& text, std::string_view arguments = "") {
    return sweep(text, arguments).tasks({.name = "test", .sms = 8, .memory_bytes = 1U << 30});
  }

  /// `allocator:size` for each task.
  std::string cases(const std::string& text, std::string_view arguments = "") {
    std::vector<std::string> words;
    for (const Task& task : tasks(text, arguments)) {
      words.push_back(fmt::format("{}:{}", task.spec.backend->info.name,
                                  value_text(task.spec.params.at("size"))));
    }
    return join(words, " ");
  }

  /// Without the directory.
  [[nodiscard]] std::string shortened(std::string message) const {
    const std::string prefix = directory.path() / "";
    for (std::size_t at = 0; (at = message.find(prefix)) != std::string::npos;) {
      message.erase(at, prefix.size());
    }
    return message;
  }

  std::string refusal(const std::string& text, std::string_view arguments = "") {
    try {
      return "accepted: " + cases(text, arguments);
    } catch (const UsageError& error) {
      return shortened(error.what());
    }
  }

  Scratch directory;
};

TEST_F(SweepFileTest, ValuesAreNumbersTextsOrListsOfThem) {
  EXPECT_EQ(cases(R"({"defaults": {"allocator": "bump", "size": 8},
                      "grids": [{}, {"size": [1e2, 16.0, "1k,2k", "32:64:x2"]}]})"),
            "floor:8 bump:8 floor:100 bump:100 floor:16 bump:16 floor:1024 bump:1024 floor:2048 "
            "bump:2048 floor:32 bump:32 floor:64 bump:64");
}

TEST_F(SweepFileTest, TheItemsOfAListAreNeverOneNumber) {
  EXPECT_EQ(cases(R"({"grids": [{"size": [16,384], "timeout": 2.000}]})", "-a floor"),
            "floor:16 floor:384");
}

TEST_F(SweepFileTest, ReadsAFileAsEditorsSaveIt) {
  const std::string plain =
      "// µs\n{\"grids\": [ /* one */\n{\"Allocator\": \"BUMP\", \"max_time\": 1}]}";
  std::string windows = "\xEF\xBB\xBF";
  std::string wide = "\xFF\xFE";
  for (const char c : plain) {
    windows += c == '\n' ? "\r\n" : std::string(1, c);
    wide.append({c, '\0'});
  }
  for (const std::string& text : {plain, windows, wide, plain + "\n\n// the end"}) {
    EXPECT_EQ(cases(text), "floor:64 bump:64");
  }
}

TEST_F(SweepFileTest, EveryFaultHasItsPlaceAndItsCause) {
  const std::vector<std::pair<std::string, std::string>> faults{
      {" \n", "s.json: is empty"},
      {"[]", "s.json:1:1: the sweep: must be an object, not a list"},
      {"7", "s.json:1:1: the sweep: must be an object, not a number"},
      {"{}", R"(s.json:1:1: the sweep: has no key "grids")"},
      {R"({"schema": 1})", "s.json:1:2: the sweep: this is a results file"},
      {R"({"grid": []})", "s.json:1:2: the sweep: unknown key 'grid'; did you mean 'grids'?"},
      {R"({"size": 4})", "s.json:1:2: the sweep: 'size' belongs in defaults"},
      {R"({"grids": {}})", "s.json:1:2: grids: must be a list, not an object"},
      {R"({"grids": []})", "s.json:1:2: grids: the list is empty"},
      {R"({"grids": [{}, 12]})", "s.json:1:16: grids[1]: must be an object, not a number"},
      {R"({"grids": [{}], "defaults": null})",
       "s.json:1:17: defaults: must be an object, not null"},
      {R"({"grids": [{}], "grids": [{}]})",
       "s.json:1:17: the sweep: the key 'grids' is given twice"},
      {"{\"grids\": [{\"size\": 4,\n  \"Size\": 8}]}",
       "s.json:2:3: grids[0]: the key 'size' is given twice, first in line 1"},
      {"{\"grids\": [{},\n/* µµ */ {\"sizes\": 4}]}",
       "s.json:2:11: grids[1]: unknown key 'sizes'; did you mean 'size'?"},
      {R"({"grids": [{"--lanes": 4}]})",
       "s.json:1:13: grids[0]: unknown key '--lanes'; did you mean 'lanes'?"},
      {R"({"grids": [{"size": true}]})",
       "s.json:1:13: grids[0].size: must be a number or a text, not true"},
      {R"({"grids": [{"size": [4, [8]]}]})",
       "s.json:1:25: grids[0].size[1]: must be a number or a text, not a list"},
      {R"({"grids": [{"size": [4, null]}]})",
       "s.json:1:25: grids[0].size[1]: must be a number or a text, not null"},
      {R"({"grids": [{"size": []}]})", "s.json:1:13: grids[0].size: the list is empty"},
      {R"({"grids": [{"size": "4\u0000"}]})", "s.json:1:13: grids[0].size: holds a null"},
      {R"({"grids": [{"size": -4}]})", "s.json:1:13: grids[0].size: '-4' is not a number of bytes"},
      {R"({"grids": [{"lanes": 1.5}]})",
       "s.json:1:13: grids[0].lanes: '1.5' is not a whole number"},
      {R"({"grids": [{"threads": 100.000}]})", "s.json:1:13: grids[0].threads: '100.000' may have"},
      {R"({"grids": [{"size": "4,096"}]})", "s.json:1:13: grids[0].size: '4,096' may be one"},
      {R"({"grids": [{"size": 16,384}]})", "s.json:1:23: a number may have no comma in it"},
      {R"({"grids": [{"size": [4,096]}]})", "s.json:1:24: a number may have no comma in it"},
      {R"({"grids": [{"heap": "2GiB"}]})", "s.json:1:13: grids[0].heap: 2GiB is beyond the device"},
      {R"({"grids": [{"samples": [1, 2]}]})", "s.json:1:13: grids[0].samples: takes one value"},
      {R"({"grids": [{"timeout": 0}]})", "s.json:1:13: grids[0].timeout: must be above 0"},
      {R"({"grids": [{"allocator": "bumq"}]})",
       "s.json:1:13: grids[0].allocator: unknown name 'bumq'"},
      {R"({"grids": [{"exclude": "cuda"}]})", "s.json:1:13: grids[0].exclude: unknown name 'cuda'"},
      {R"({"grids": [{"exclude": "floor"}]})", "s.json:1:13: grids[0].exclude: the floor cannot"},
      {R"({"grids": [{"exclude": "all"}]})", "s.json: no case is left"},
      {R"({"grids": [{"executor": "cpu"}]})",
       "s.json:1:13: grids[0].executor: holds for the whole"},
      {R"({"grids": [{"size-histogram": "no.csv"}]})",
       "s.json:1:13: grids[0].size-histogram: no.csv: No such file"},
      {R"({"defaults": {"resume": 1}})", "s.json:1:15: defaults.resume: can be given only on the"},
      {R"({"defaults": {"mode": "x"}, "grids": [{}]})", "s.json:1:15: defaults.mode: unknown name"},
      {R"({"grids": [{"size": "1:1000:1", "threads": "1:1000:1"}]})",
       "s.json:1:12: grids[0]: --size, --threads: these make 3000000 cases"},
      {"{\"grids\": [{},\n]}", "s.json:1:14: JSON allows no comma after the last item"},
      {"{\"grids\": [{}\n {}]}", "s.json:2:2: unexpected '{'; expected ']'"},
      {R"({"grids": [{"threads": 100k}]})", "s.json:1:27: this is not JSON; a key or a text"},
      {R"({"grids": [{"size": 1e999}]})", "s.json:1:25: number overflow"},
      {R"({"grids": [{})", "s.json:1:14: unexpected end of input"},
      {R"({"grids": [{}]} {})", "s.json:1:17: unexpected '{'; expected end of input"},
      {R"({"grids": [{}]} /* )", "s.json:1:20: invalid comment"},
      {std::string(100'000, '['), "s.json:1:17: lists and objects are nested too deeply"},
      {std::string(5'000'000, '\n'), "s.json: is over 4MiB"},
  };
  for (const auto& [text, message] : faults) EXPECT_THAT(refusal(text), StartsWith(message));
}

TEST_F(SweepFileTest, AFaultOnTheCommandLineIsNotBlamedOnTheFile) {
  const std::string text = R"({"grids": [{"size": 4}]})";
  EXPECT_THAT(refusal(text, "-s x"), StartsWith("--size: 'x' is not"));
  EXPECT_THAT(refusal(text, "-a turnstile"), StartsWith("--allocator: unknown name"));
  EXPECT_THAT(refusal(text, "--samples 0"), StartsWith("--samples: '0' is too small"));
}

TEST_F(SweepFileTest, DamagedFilesAreReadOrRefusedWithAPlace) {
  const std::string whole = R"({"defaults": {"allocator": ["bump"], "samples": 2}, // note
                                "grids": [{"size": [4, "8-9"]}, {"lanes": 1.0, "mode": "async"}]})";
  constexpr std::string_view spares = "{}[]\",:/*\\\n-e0 \xC3";
  std::mt19937 random(1);
  for (int trial = 0; trial < 400; ++trial) {
    std::string text = whole;
    text.replace(random() % text.size(), random() % 3, random() % 2,
                 spares[random() % spares.size()]);
    EXPECT_THAT(refusal(text), ::testing::ContainsRegex("^(accepted|s.json:[1-3]:[0-9]+): "))
        << text;
  }
}

TEST_F(SweepFileTest, ACaseInSeveralGridsRunsOnceAndBehindItsFloor) {
  const std::string text = R"({"grids": [
      {"allocator": "bump", "size": [16, 32], "samples": 3},
      {"allocator": "bump,ouroboros", "size": ["0.5k", "2^4"], "samples": 5, "timeout": 9}]})";
  EXPECT_EQ(cases(text),
            "floor:16 bump:16 ouroboros:16 floor:32 bump:32 floor:512 bump:512 ouroboros:512");
  const std::vector<Task> all = tasks(text);
  EXPECT_EQ(all[1].limits.sampling.samples, 3);
  EXPECT_EQ(all[1].limits.timeout_seconds, 60);
  EXPECT_EQ(all[2].limits.sampling.samples, 5);
  EXPECT_EQ(all[2].limits.timeout_seconds, 9);
  EXPECT_EQ(cases(R"({"grids": [{"seed": 1}, {"seed": 2}]})", "-a bump"),
            "floor:64 bump:64 floor:64 bump:64");
}

TEST_F(SweepFileTest, TheLimitOnCasesHoldsAcrossGrids) {
  EXPECT_THAT(refusal(R"({"defaults": {"allocator": "floor", "size": "1:50001:1"},
                          "grids": [{"lanes": 1}, {"lanes": 2}]})"),
              HasSubstr("grids[1]: the grids up to this one make 100002 cases"));
  EXPECT_THAT(
      refusal(R"({"defaults": {"allocator": "floor", "size": "1:300:1", "threads": "1:300:1"},
                          "grids": [{}, {}, {}, {}, {}, {}]})"),
      HasSubstr("grids[5]: the grids up to this one make 540000 cases with repeats"));
}

TEST_F(SweepFileTest, ReadingStopsAtTheGridThatPassesALimit) {
  // The last grid would be refused for its key's value, if it were reached.
  const auto with_defaults = [&](std::string_view defaults) {
    const std::vector<std::string> grids(2000, "{}");
    return refusal(fmt::format(R"({{"defaults": {{{}}}, "grids": [{}, {{"lanes": 99}}]}})",
                               defaults, join(grids, ",")));
  };
  EXPECT_THAT(with_defaults(R"("size": "1:9000:1")"),
              HasSubstr("grids[18]: the grids up to this one make 513000 cases with repeats"));
  EXPECT_THAT(refusal(fmt::format(R"({{"grids": [{}]}})",
                                  join(std::vector<std::string>(500'001, "{}"), ",\n"))),
              HasSubstr("grids: there are 500001, and the most is 500000"));
  const std::vector<std::string> names(100'000, "1");
  EXPECT_THAT(with_defaults(fmt::format(R"("device": "{}")", join(names, ","))),
              HasSubstr("grids[50]: the grids up to this one make 5099949 values"));
  EXPECT_THAT(with_defaults(fmt::format(R"("json": "/{}")", std::string(999'999, 'a'))),
              HasSubstr("grids[50]: the grids up to this one make 51000000 characters"));
}

TEST_F(SweepFileTest, SeriesThatMakeNoCaseAreLimitedToo) {
  std::vector<std::string> grids;
  for (int first = 1; first <= 60; ++first)
    grids.push_back(fmt::format(R"({{"size": "{}:90000:1", "exclude": "all"}})", first));
  EXPECT_THAT(refusal(fmt::format(R"({{"grids": [{}]}})", join(grids, ","))),
              HasSubstr("grids[55]: the grids up to this one make 5038460 values"));
}

TEST_F(SweepFileTest, AnOverrideOfTheBackendsKeepsTheFilesExclusions) {
  const std::string text = R"({"grids": [{"exclude": "cuda-malloc", "size": [16, 32]},
                                         {"allocator": "cuda-malloc", "size": 16}]})";
  EXPECT_EQ(cases(text), "floor:16 ouroboros:16 cuda-malloc:16 floor:32 ouroboros:32");
  EXPECT_EQ(cases(text, "-a bump"), "floor:16 bump:16 floor:32 bump:32");
  EXPECT_EQ(cases(text, "-a cudaMalloc,bump"), "floor:16 bump:16 cuda-malloc:16 floor:32 bump:32");
  EXPECT_EQ(cases(text, "-a cuda-malloc"), "floor:16 cuda-malloc:16");
  EXPECT_EQ(cases(text, "--exclude ouroboros"), "floor:16 cuda-malloc:16");
}

TEST_F(SweepFileTest, ABackendThatIsNotBuiltIsLeftOutWithANotice) {
  const std::string text = R"({"grids": [{"allocator": "scatter,bump", "exclude": "gpuheap"},
                                         {"allocator": "scatter", "size": 8}]})";
  EXPECT_EQ(cases(text), "floor:64 bump:64");
  EXPECT_THAT(sweep(text).notices(), ElementsAre(HasSubstr("this build has no scatter")));
  EXPECT_THAT(sweep(text, "-a bump").notices(), IsEmpty());
}

TEST_F(SweepFileTest, AnOptionAlsoOverridesItsAlternative) {
  directory.write("mix.csv", "16,1\n32,1\n");
  const std::string text = R"({"defaults": {"allocator": "floor", "size": 8, "samples": 3},
                               "grids": [{"size-histogram": "mix.csv"}]})";
  EXPECT_THAT(cases(text), ::testing::MatchesRegex("floor:histogram:[0-9a-f]+"));
  EXPECT_EQ(cases(text, "-s 4"), "floor:4");
  EXPECT_EQ(tasks(text, "--max-time 2").at(0).limits.sampling.samples, std::nullopt);
  EXPECT_EQ(tasks(text, "--samples 9").at(0).limits.sampling.samples, 9);
}

TEST_F(SweepFileTest, PathsStartFromTheFile) {
  std::filesystem::create_directory(directory.path() / "in");
  directory.write("in/a,b.csv", "16,1\n");
  directory.write("c.csv", "32,1\n");
  const std::string text = R"({"defaults": {"json": "out.json", "md": "-"},
                               "grids": [{"size-histogram": "in/a,b.csv,c.csv"}]})";
  EXPECT_EQ(shortened(join(sweep(text).input_paths(), " ")), "s.json in/a,b.csv c.csv");
  EXPECT_EQ(read_outputs(sweep(text).options()).at(0).path, directory.path() / "out.json");
  EXPECT_EQ(read_outputs(sweep(text).options()).at(1).path, "-");
  EXPECT_EQ(read_outputs(sweep(text, "--json here.json").options()).at(0).path, "here.json");
}

TEST_F(SweepFileTest, OnlyAnOptionThatShapesNothingGetsANotice) {
  EXPECT_THAT(
      sweep(R"({"defaults": {"iterations": 2}, "grids": [{}, {"workload": "churn"}]})").notices(),
      IsEmpty());
  EXPECT_THAT(sweep(R"({"grids": [{}, {}]})", "--iterations 2").notices(),
              ElementsAre(StartsWith("--iterations is ignored")));
  EXPECT_THAT(sweep(R"({"grids": [{"iterations": 2}, {"workload": "churn"}]})").notices(),
              ElementsAre(HasSubstr("s.json:1:13: grids[0].iterations is ignored")));
}

TEST_F(SweepFileTest, AHistogramLeavesTheSizeOfAWorkloadThatTakesNone) {
  bench::Registry registry = fake_registry();
  std::ranges::find(registry.workloads[1].options, "size", &bench::Option::name)->kind =
      bench::OptionKind::bytes;
  directory.write("h.csv", "24,1\n");
  directory.write("s.json", R"({"grids": [{"workload": "alloc-free,churn", "size": 48}]})");
  const std::vector<std::string> argv{"name", "sweep", directory.path() / "s.json",
                                      "--size-histogram", directory.path() / "h.csv"};
  const Plan both(registry, read_sweep_file(registry, argv[2]),
                  parse_command_line(registry, argv).options);
  for (const Task& task : both.tasks({.name = "test", .sms = 8, .memory_bytes = 1U << 30})) {
    EXPECT_EQ(value_text(task.spec.params.at("size")) == "48", task.spec.workload->name == "churn");
  }
}

}  // namespace
}  // namespace gpumalloc::driver
