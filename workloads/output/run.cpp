#include "workloads/output/kernels.hpp"

#include "bench/trial.hpp"
#include "simt/range.hpp"
#include "workloads/member_blocks.hpp"
#include "workloads/output/prefix_sum.hpp"
#include "workloads/output/writer.hpp"

namespace gpumalloc::workloads {
namespace {

void time_write(bench::Rounds& rounds, output::Writer& writer) {
  rounds.enter_phase("write");
  const simt::ProfilerRange range("write");
  rounds.record(writer.write(), output::write_kernel());
}

void run_output(bench::Trial& trial) {
  const MemberBlocks blocks(trial);
  output::Writer writer(trial.device(), trial.population(), trial.shape(), blocks.pointers());
  const AllocFree::Blocks args{blocks.pointers(), trial.checker().findings()};

  trial.prepare<AllocFree::Alloc, AllocFree::Free>({});
  while (trial.next_round()) {
    trial.time<AllocFree::Alloc>("alloc", args);
    // First, so that the application writes through no pointer that would fault.
    trial.check(blocks.list());
    time_write(trial.rounds(), writer);
    writer.check();
    trial.time<AllocFree::Free>("free", args);
  }
  output::measure_prefix_sum(trial, blocks.pointers(), blocks.list(), writer);
}

}  // namespace

bench::Workload Output::describe() {
  return {.name = "output",
          .description = "malloc against a prefix sum and one buffer, for output of varying size",
          .options = bench::with_placement(
              bench::with_defaults(bench::request_options(), {{"size", "16-256", "16-256"}}),
              /*fusable=*/true),
          .run = &run_output,
          .metrics = {{"prefix_sum_alloc_us", bench::Unit::us, "alloc with a prefix sum", {}, true},
                      {"prefix_sum_write_us", bench::Unit::us, "write with a prefix sum", {}, true},
                      {"prefix_sum_free_us", bench::Unit::us, "free with a prefix sum", {}, true}}};
}

}  // namespace gpumalloc::workloads
