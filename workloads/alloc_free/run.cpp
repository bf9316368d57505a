#include "bench/trial.hpp"
#include "workloads/alloc_free/kernels.hpp"
#include "workloads/member_blocks.hpp"

namespace gpumalloc::workloads {
namespace {

void run_alloc_free(bench::Trial& trial) {
  const MemberBlocks blocks(trial);
  const AllocFree::Blocks args{blocks.pointers(), trial.checker().findings()};

  trial.prepare<AllocFree::Alloc, AllocFree::Free>({});
  while (trial.next_round()) {
    trial.time<AllocFree::Alloc>("alloc", args);
    trial.check(blocks.list());
    trial.time<AllocFree::Free>("free", args);
  }
}

}  // namespace

bench::Workload AllocFree::describe() {
  return {.name = "alloc-free",
          .description = "what N simultaneous requests cost: an alloc kernel, then a free kernel",
          .options = bench::with_placement(bench::request_options(), /*fusable=*/true),
          .has_floor = true,
          .run = &run_alloc_free};
}

}  // namespace gpumalloc::workloads
