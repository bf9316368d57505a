#pragma once

#include "workloads/alloc_free.hpp"
#include "workloads/graph/update.hpp"

namespace gpumalloc::workloads {

/// A thread for each vertex builds its adjacency array, which batches of updates grow and shrink.
struct DynamicGraph {
  using Kernels = bench::Ungrouped<graph::Update, AllocFree::Free>;

  static bench::Workload describe();
};

}  // namespace gpumalloc::workloads
