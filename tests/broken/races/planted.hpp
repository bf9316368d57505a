#pragma once

#include <cstdint>

#include "simt/function.hpp"

// What the patched copy of turnstile asks, at each place where CMakeLists.txt plants a race.
namespace gpumalloc::broken {

enum class Race : std::uint8_t { none, double_grant, no_release, no_acquire };

inline Race race_on_cpu = Race::none;
#ifdef __CUDACC__
static __constant__ Race race_on_gpu;
#endif

SIMT_FN bool planted(Race race) {
#ifdef __CUDA_ARCH__
  return race == race_on_gpu;
#else
  return race == race_on_cpu;
#endif
}

}  // namespace gpumalloc::broken
