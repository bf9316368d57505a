#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "tests/support/fixtures.hpp"
#include "tests/support/named.hpp"

// `verify`'s checks on the CPU executor. On a GPU they run through the driver.
namespace gpumalloc::testing {
namespace {

using Outcome = bench::Verdict::Outcome;
using test::backend_named;

struct Subject {
  const bench::Backend* backend;
  const bench::Check* check;

  [[nodiscard]] bench::Verdict judge() const {
    const auto device = simt::open_cpu();
    bench::Observer observer;
    return check->run({bench::registry(), *backend, *device, 1, observer});
  }
};

std::vector<Subject> sound_subjects() {
  std::vector<Subject> subjects;
  for (const bench::Backend& backend : bench::registry().backends) {
    if (backend.info.is_floor || backend.info.name.starts_with("broken-")) continue;
    for (const bench::Check& check : bench::registry().checks) {
      if (backend.info.runs_on_cpu && check.name != "large-heap") {
        subjects.push_back({&backend, &check});
      }
    }
  }
  return subjects;
}

std::string subject_name(const ::testing::TestParamInfo<Subject>& info) {
  std::string name(info.param.backend->info.name);
  name.append("_").append(info.param.check->name);
  std::ranges::replace(name, '-', '_');
  return name;
}

using Conformance = ::testing::TestWithParam<Subject>;
INSTANTIATE_TEST_SUITE_P(, Conformance, ::testing::ValuesIn(sound_subjects()), subject_name);

TEST_P(Conformance, Passes) {
  const bench::Verdict verdict = GetParam().judge();
  const std::string_view backend = GetParam().backend->info.name;
  const std::string_view check = GetParam().check->name;
  const bool out_of_reach = (backend == "cuda-malloc" && check == "dirty-heap") ||
                            (backend != "turnstile" && check == "extra-calls");
  EXPECT_EQ(verdict.outcome, out_of_reach ? Outcome::skipped : Outcome::passed) << verdict.message;
}

class BrokenBackends : public ::testing::Test {
 protected:
  static std::set<std::string_view> checks_that_end(Outcome outcome, std::string_view backend) {
    std::set<std::string_view> names;
    for (const bench::Check& check : bench::registry().checks) {
      if (Subject{&backend_named(backend), &check}.judge().outcome == outcome)
        names.insert(check.name);
    }
    return names;
  }
};

TEST_F(BrokenBackends, PassNoCheck) {
  for (const char* name :
       {"broken-overlap", "broken-misalign", "broken-bounds", "broken-scribble"}) {
    EXPECT_EQ(checks_that_end(Outcome::passed, name), std::set<std::string_view>{}) << name;
  }
}

TEST_F(BrokenBackends, ADeclaredLargestRequestMustBeServed) {
  bench::Backend cramped = backend_named("broken-leak");
  // Partitions of five pages, which is 320 B.
  cramped.make_heap = [](simt::Memory& memory, const HeapConfig& config) {
    return backend_named("broken-leak")
        .make_heap(memory, {config.bytes, config.bytes / 68 * 2 / 11});
  };
  const bench::Check& check =
      test::named(bench::registry().checks, "class-edges", &bench::Check::name);
  for (const auto& [declared, outcome] :
       {std::pair{256, Outcome::passed}, {384, Outcome::failed}}) {
    cramped.info.largest_request = declared;
    EXPECT_EQ((Subject{&cramped, &check}.judge().outcome), outcome) << declared;
  }
}

TEST_F(BrokenBackends, OneLeakedBlockFailsTheChecksThatRunTheHeapDryOrRunCases) {
  EXPECT_EQ(checks_that_end(Outcome::failed, "broken-leak"),
            (std::set<std::string_view>{"exhaustion", "odd-heap", "modes", "fused"}));
}

}  // namespace
}  // namespace gpumalloc::testing
