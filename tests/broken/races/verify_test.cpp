#include <gtest/gtest.h>

#include "bench/registry.hpp"
#include "tests/support/gpu.hpp"

namespace gpumalloc {
namespace {

/// The checks that run cases have nothing to do here, since the registry has no workloads.
void expect_to_pass_verify(simt::Device& device) {
  const bench::Registry& registry = bench::registry();
  bench::Observer observer;
  for (const bench::Check& check : registry.checks) {
    const auto verdict = check.run({registry, registry.backends.front(), device, 1, observer});
    ASSERT_NE(verdict.outcome, bench::Verdict::Outcome::failed)
        << check.name << ": " << verdict.message;
  }
}

TEST(Verify, OnTheCpu) { expect_to_pass_verify(*simt::open_cpu()); }

TEST(Verify, OnTheGpu) {
  SKIP_WITHOUT_GPU();
  expect_to_pass_verify(*simt::open_gpu(0));
}

}  // namespace
}  // namespace gpumalloc
