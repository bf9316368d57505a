#include "bench/trial.hpp"
#include "workloads/alloc_free/kernels.hpp"

namespace gpumalloc::workloads {
namespace {

void run_alloc_free(bench::Trial& trial) {
  const std::uint32_t members = trial.population().members();
  const simt::Buffer<void*> pointers(trial.memory(), members);
  const simt::Buffer<std::size_t> sizes(trial.memory(), trial.sizes().first(members));
  const bench::BlockList blocks{pointers.data(), sizes.data(), sizes.size(),
                                trial.sizes().range().largest};
  const AllocFree::Blocks args{pointers.data(), trial.checker().findings()};

  trial.prepare<AllocFree::Alloc, AllocFree::Free>({});
  while (trial.next_round()) {
    trial.time<AllocFree::Alloc>("alloc", args);
    trial.check(blocks);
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
