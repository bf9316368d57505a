#include <fmt/format.h>

#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "workloads/latency/clock_rate.hpp"
#include "workloads/latency/kernels.hpp"
#include "workloads/latency/tally.hpp"
#include "workloads/live_blocks.hpp"

namespace gpumalloc::workloads {
namespace {

std::uint64_t find_capacity(bench::Trial& trial, LiveBlocks& held) {
  held.grow("find the capacity", trial.sizes());
  held.check();
  const std::uint64_t bytes = held.bytes();
  held.clear();
  // Those nulls were the point.
  trial.checker().collect();
  trial.reuse_heap();
  trial.rounds().set_metric("capacity_bytes", static_cast<double>(bytes));
  return bytes;
}

/// The sizes of the first members, as far as they fit in `room`.
std::vector<std::size_t> sizes_within(const bench::Trial& trial, std::uint64_t room) {
  std::vector<std::size_t> sizes;
  for (std::uint32_t member = 0; member < trial.population().members(); ++member) {
    const std::size_t size = trial.sizes().at(member);
    if (size > room) break;
    room -= size;
    sizes.push_back(size);
  }
  if (sizes.empty()) {
    throw bench::Unsupported(
        "no request fits in half of what this fill leaves; give a larger --heap");
  }
  return sizes;
}

/// The timed calls, and how long each took.
class Prober {
 public:
  Prober(bench::Trial& trial, const std::vector<std::size_t>& sizes)
      : trial_(trial),
        checker_(trial.device(), trial.checker().bounds()),
        calibrator_(trial.device()),
        sizes_(trial.memory(), trial.population().members()),
        pointers_(trial.memory(), sizes_.size()),
        ticks_(trial.memory(), sizes_.size()) {
    sizes_.zero();
    sizes_.upload(sizes);
    trial.prepare<Latency::ClockedAlloc, Latency::ClockedFree>(
        {.first_members = static_cast<std::uint32_t>(sizes.size())});
  }

  void run_round() {
    const latency::ClockRate rate = calibrator_.measure();
    trial_.rounds().set_metric("clock_ns", rate.reading_ticks * rate.ns_per_tick);
    const Latency::Probes probes{pointers_.data(), ticks_.data(), trial_.checker().findings()};

    trial_.time<Latency::ClockedAlloc>("alloc", probes, sizes_.data());
    const std::vector<void*> granted = pointers_.download();
    count(granted, rate, alloc_ns_);
    checker_.stamp(
        {pointers_.data(), sizes_.data(), sizes_.size(), trial_.sizes().range().largest});

    trial_.time<Latency::ClockedFree>("free", probes);
    count(granted, rate, free_ns_);
  }

  void report() const {
    report("alloc", alloc_ns_);
    report("free", free_ns_);
  }

 private:
  void count(const std::vector<void*>& granted, latency::ClockRate rate, latency::Tally& tally) {
    if (trial_.is_cold_round()) return;
    const std::vector<std::uint64_t> ticks = ticks_.download();
    for (std::size_t member = 0; member < ticks.size(); ++member) {
      if (granted[member] == nullptr) continue;
      tally.add(std::llround(static_cast<double>(ticks[member]) * rate.ns_per_tick));
    }
  }

  void report(const std::string& call, const latency::Tally& tally) const {
    if (tally.empty()) return;
    for (const auto& [name, percent] : {std::pair{"p50", 50U}, {"p99", 99U}, {"max", 100U}}) {
      trial_.rounds().set_metric(fmt::format("{}_{}_ns", call, name),
                                 static_cast<double>(tally.percentile(percent)));
    }
  }

  bench::Trial& trial_;
  bench::Checker checker_;  ///< Its own, since the trial's remembers the stamp on the fill.
  latency::Calibrator calibrator_;
  simt::Buffer<std::size_t> sizes_;
  simt::Buffer<void*> pointers_;
  simt::Buffer<std::uint64_t> ticks_;
  latency::Tally alloc_ns_;
  latency::Tally free_ns_;
};

void run_latency(bench::Trial& trial) {
  bench::Rounds& rounds = trial.rounds();
  LiveBlocks held(trial);
  const bool is_of_heap = trial.param<std::string>("fill-of") == "heap";
  const std::uint64_t capacity = is_of_heap ? trial.param("heap") : find_capacity(trial, held);
  const auto level = static_cast<std::uint64_t>(static_cast<double>(capacity) *
                                                bench::percent_param(trial.params(), "fill") / 100);
  // Half, since what a heap holds varies a little from one fill to the next.
  const std::vector<std::size_t> sizes = sizes_within(trial, (capacity - level) / 2);
  rounds.set_metric("probes", static_cast<double>(sizes.size()));
  if (sizes.size() < trial.population().members()) {
    rounds.add_caveat(fmt::format("there is room for only {} threads to ask", sizes.size()));
  }
  Prober prober(trial, sizes);
  rounds.measurement().bytes_asked += static_cast<double>(level);

  while (trial.next_round()) {
    if (trial.is_cold_round() || !trial.backend().reuses_memory) {
      held.clear();
      // A null here counts like a probe's, so a fill that falls short is never `ok`. It is
      // collected apart, or more requests would seem to fail than a round has.
      held.grow("fill", trial.sizes(), level);
      trial.collect();
      held.check();
    }
    prober.run_round();
  }
  held.recheck();
  held.clear();
  prober.report();
}

}  // namespace

bench::Workload Latency::describe() {
  return {
      .name = "latency",
      .description = "how long one call takes, as the heap fills",
      .options = filling_options(
          "256",
          {{"fill", 0, bench::OptionKind::share, "How full the heap is, in percent", "0,25,50,90",
            "0,25,50,90", 0, 100},
           bench::choice_option(
               "fill-of",
               "Of the heap's bytes, or of what each backend can hold, which does not compare",
               {"heap", "capacity"}, "heap")}),
      .run = &run_latency,
      .metrics = {
          {"alloc_p50_ns", bench::Unit::ns, "median malloc", bench::Better::lower, true},
          {"alloc_p99_ns", bench::Unit::ns, "99th percentile of malloc", bench::Better::lower,
           true},
          {"alloc_max_ns", bench::Unit::ns, "slowest malloc", {}, true},
          {"free_p50_ns", bench::Unit::ns, "median free", bench::Better::lower},
          {"free_p99_ns", bench::Unit::ns, "99th percentile of free", bench::Better::lower, true},
          {"free_max_ns", bench::Unit::ns, "slowest free"},
          {"clock_ns", bench::Unit::ns, "time to read the clock"},
          {"probes", bench::Unit::count, "threads that ask"},
          {"capacity_bytes", bench::Unit::bytes, "most that the heap holds"}}};
}

}  // namespace gpumalloc::workloads
