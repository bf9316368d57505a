#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <random>
#include <vector>

#include "workloads/fragmentation/kernels.hpp"
#include "workloads/fragmentation/occupancy.hpp"
#include "workloads/live_blocks.hpp"

namespace gpumalloc::workloads {
namespace {

using fragmentation::Stretch;

constexpr std::size_t map_parts = 256;

/// Without those in a fallback heap, whose distance from the others means nothing.
std::vector<Stretch> blocks_in_heap(const LiveBlocks& held, const bench::Bounds& bounds) {
  std::vector<Stretch> blocks;
  for (std::size_t place = 0; place < held.starts().size(); ++place) {
    const auto start = reinterpret_cast<std::uintptr_t>(held.starts()[place]);
    if (start != 0 && (bounds.size == 0 || start - bounds.start < bounds.size)) {
      blocks.push_back({start, start + held.sizes()[place]});
    }
  }
  return blocks;
}

/// Calls `look` once half the heap is live, and after each round. Returns whether it met no null.
bool age(bench::Trial& trial, LiveBlocks& held, const std::function<void()>& look) {
  bool granted = held.grow("load", trial.sizes(), trial.guarded_heap().budget() / 2);
  held.check();
  look();
  std::mt19937_64 random(trial.param("seed"));
  for (std::uint64_t left = trial.param("rounds"); left > 0; --left) {
    granted = held.replace("ageing", trial.sizes(), [&] { return random() % 10 == 0; }) && granted;
    held.check();
    look();
    trial.rounds().note_progress();
  }
  trial.settle();
  return granted;
}

/// Downwards in small steps, not by halving: a block that is granted may never come back.
std::size_t largest_block(bench::Trial& trial, LiveBlocks& held) {
  constexpr std::size_t steps_in_a_size = 50;
  const std::size_t budget = trial.guarded_heap().budget();
  std::size_t size =
      std::min(budget - std::min(held.bytes(), budget), trial.backend().largest_request);
  for (size -= size % granule_bytes; size > 0 && !held.add("largest block", size);) {
    size -= std::max(size / steps_in_a_size / granule_bytes, std::size_t{1}) * granule_bytes;
  }
  held.check();
  const std::size_t own_limit = trial.backend().builtin_heap_above;
  if (own_limit != 0 && size > own_limit) {
    trial.rounds().add_caveat("largest_block came from CUDA's built-in heap, not from its own");
  }
  return size;
}

void age_and_fill(bench::Trial& trial, LiveBlocks& held) {
  bench::Rounds& rounds = trial.rounds();
  auto& series = rounds.measurement().series;
  const bench::Bounds bounds = trial.guarded_heap().bounds();
  std::vector<Stretch> aged;
  const bool granted = age(trial, held, [&] {
    aged = blocks_in_heap(held, bounds);
    series["address_span"].push_back(static_cast<double>(fragmentation::hull(aged).bytes()));
    series["live_bytes"].push_back(static_cast<double>(held.bytes()));
  });
  if (!granted) {
    rounds.add_caveat(fmt::format("requests got null while it aged, which left {:.1f}% of it live",
                                  100 * held.utilization()));
  }
  if (!aged.empty()) rounds.set_metric("address_span", series["address_span"].back());

  held.grow("fill", trial.sizes());
  held.check();
  rounds.set_metric("utilization", held.utilization());
  // A heap that does not say where it lies shows it when it is full.
  const Stretch whole = bounds.size != 0 ? Stretch{bounds.start, bounds.start + bounds.size}
                                         : fragmentation::hull(blocks_in_heap(held, bounds));
  if (whole.bytes() != 0) series["occupancy"] = fragmentation::occupancy(aged, whole, map_parts);
}

void run_fragmentation(bench::Trial& trial) {
  trial.expect_requests_up_to(std::min(trial.param("heap"), trial.backend().largest_request));
  LiveBlocks held(trial);
  trial.rounds().next();
  // Either question spoils the heap for the other, so each gets its own.
  if (!trial.rounds().options().second_heap) {
    age_and_fill(trial, held);
    held.clear();
    held.end_round();
    if (trial.backend().needs_own_process()) return;
    trial.renew_heap();
  }
  age(trial, held, [] {});
  trial.rounds().set_metric("largest_block", static_cast<double>(largest_block(trial, held)));
  held.clear();
  held.end_round();
}

}  // namespace

bench::Workload Fragmentation::describe() {
  return {.name = "fragmentation",
          .description = "what can still be had after ageing with half the heap live",
          .options = filling_options(
              "16-4096", {{"rounds", 0, bench::OptionKind::count,
                           "Times that a random tenth of the live blocks is replaced", "50", "10",
                           0, 1U << 20}}),
          .run = &run_fragmentation,
          .metrics = {{"utilization", bench::Unit::share, "share of the heap held",
                       bench::Better::higher, true},
                      {"address_span", bench::Unit::bytes, "span of the live blocks", {}, true},
                      {"largest_block", bench::Unit::bytes, "largest block granted",
                       bench::Better::higher, true}},
          .expects_nulls = true,
          .two_heaps = true};
}

}  // namespace gpumalloc::workloads
