#pragma once

#include "bench/binding.hpp"
#include "bench/registry.hpp"
#include "workloads/particles/step.hpp"

namespace gpumalloc::workloads {

/// Particles drift between cells, whose lists of frames grow and shrink.
struct Particles {
  using Kernels = bench::Ungrouped<particles::Step>;

  static bench::Workload describe();
};

}  // namespace gpumalloc::workloads
