#include "workloads/output/prefix_sum.hpp"

#include <fmt/format.h>

#include <map>
#include <string>
#include <vector>

#include "simt/range.hpp"
#include "simt/stopwatch.hpp"
#include "workloads/output/contents.hpp"
#include "workloads/output/scan.hpp"

namespace gpumalloc::workloads::output {
namespace {

/// By the name of the phase that each is set against.
using Timings = std::map<std::string, simt::Timing>;

class PrefixSum {
 public:
  PrefixSum(bench::Trial& trial, void** pointers, const bench::BlockList& blocks, Writer& writer)
      : trial_(trial), pointers_(pointers), blocks_(blocks), writer_(writer) {
    // Loads CUB's kernels, which would wait for the gate.
    scan_.enqueue();
    queue_->synchronize();
  }

  Timings run_round() {
    Timings timings;
    void* buffer = nullptr;
    timings["alloc"] = stopwatch_->time(
        [&] {
          scan_.enqueue();
          queue_->download(total_.data(), scan_.total(), sizeof(std::uint64_t));
        },
        [&] { buffer = queue_->allocate(*total_.data()); });
    check_slices(static_cast<std::byte*>(buffer));
    timings["write"] = writer_.write();
    writer_.check();
    timings["free"] = stopwatch_->time([&] { queue_->release(buffer); }, {});
    return timings;
  }

 private:
  /// As a backend's blocks are checked, which also leaves the caches as warm for `write`.
  void check_slices(std::byte* buffer) {
    simt::Device& device = trial_.device();
    device.run(slice_kernel(), trial_.shape(),
               Slices{trial_.population(), buffer, scan_.offsets(), pointers_});
    bench::Checker(device, {reinterpret_cast<std::uintptr_t>(buffer), *total_.data()})
        .stamp(blocks_);
  }

  bench::Trial& trial_;
  void** pointers_;
  bench::BlockList blocks_;
  Writer& writer_;
  std::unique_ptr<simt::Queue> queue_ = simt::open_queue(trial_.device());
  std::unique_ptr<simt::Stopwatch> stopwatch_ =
      simt::open_stopwatch(trial_.device(), *queue_, trial_.rounds().options().profile);
  Scan scan_{trial_.device(), *queue_, trial_.population()};
  simt::Buffer<std::uint64_t> total_{trial_.device().mapped_memory(), 1};
};

/// Not the backend's own count, which for a slow one is too small to give a steady median.
unsigned warm_rounds(const bench::Trial& trial) {
  if (trial.rounds().options().profile) return 1;
  return trial.device().info().executor == simt::Executor::gpu ? 31 : 3;
}

void sample(PrefixSum& prefix_sum, bench::Trial& trial) {
  prefix_sum.run_round();  // The cold one, in which the pool grows.
  std::map<std::string, std::vector<double>> samples_us;
  bool includes_launch = false;
  for (unsigned round = 0; round < warm_rounds(trial); ++round) {
    for (const auto& [phase, timing] : prefix_sum.run_round()) {
      samples_us[phase].push_back(timing.microseconds);
      includes_launch = includes_launch || timing.includes_launch;
    }
  }
  bench::Rounds& rounds = trial.rounds();
  for (const auto& [phase, samples] : samples_us) {
    rounds.set_metric(fmt::format("prefix_sum_{}_us", phase), bench::summarize(samples).median);
  }
  if (includes_launch && !rounds.options().profile) {
    rounds.add_caveat("some of the prefix sum's times include the launch");
  }
}

}  // namespace

void measure_prefix_sum(bench::Trial& trial, void** pointers, const bench::BlockList& blocks,
                        Writer& writer) {
  bench::Rounds& rounds = trial.rounds();
  if (rounds.measurement().bytes_asked > static_cast<double>(trial.param("heap"))) {
    rounds.add_caveat("no prefix sum: its buffer would be larger than the heap");
    return;
  }
  rounds.enter_phase("prefix sum");
  const simt::ProfilerRange range("prefix sum");
  try {
    PrefixSum prefix_sum(trial, pointers, blocks, writer);
    sample(prefix_sum, trial);
  } catch (const simt::OutOfMemory&) {
    rounds.add_caveat("no prefix sum: the device has no room for its buffer beside the heap");
  }
}

}  // namespace gpumalloc::workloads::output
