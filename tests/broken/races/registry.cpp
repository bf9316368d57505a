// A registry of one backend: turnstile with the race that GPUMALLOC_PLANTED_RACE names.
#include "bench/registry.hpp"

#include <cstdlib>
#include <map>
#include <string>

#include "allocators/turnstile.hpp"
#include "bench/binding.hpp"
#include "conformance/checks.hpp"
#include "conformance/kernels.hpp"
#include "tests/broken/races/planted.hpp"
#include "tests/support/gpu.hpp"

#ifdef __CUDACC__
#include "simt/gpu/check.hpp"
#endif

namespace gpumalloc {
namespace {

void plant_race() {
  using broken::Race;
  const std::map<std::string, Race> races{{"none", Race::none},
                                          {"double-grant", Race::double_grant},
                                          {"no-release", Race::no_release},
                                          {"no-acquire", Race::no_acquire}};
  const char* name = std::getenv("GPUMALLOC_PLANTED_RACE");
  broken::race_on_cpu = races.at(name != nullptr ? name : "none");
#ifdef __CUDACC__
  if (testing::reason_to_skip_gpu()) return;
  simt::gpu::check(cudaMemcpyToSymbol(broken::race_on_gpu, &broken::race_on_cpu, sizeof(Race)),
                   "planting a race");
#endif
}

}  // namespace

const bench::Registry& bench::registry() {
  static const Registry only_turnstile = [] {
    plant_race();
    return Registry{
        {make_backend<Turnstile, conformance::Kernels>(false)}, {}, conformance::checks()};
  }();
  return only_turnstile;
}

}  // namespace gpumalloc
