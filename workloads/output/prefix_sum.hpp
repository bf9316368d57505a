#pragma once

#include "bench/checker.hpp"
#include "bench/trial.hpp"
#include "workloads/output/writer.hpp"

namespace gpumalloc::workloads::output {

/// Does a round's work with a prefix sum and one buffer, and sets the metrics `prefix_sum_*_us`, or
/// a caveat that says why not. `blocks` and `writer` must read `pointers`, which it overwrites.
void measure_prefix_sum(bench::Trial& trial, void** pointers, const bench::BlockList& blocks,
                        Writer& writer);

}  // namespace gpumalloc::workloads::output
