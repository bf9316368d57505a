#include "workloads/staging/kernels.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <string>
#include <vector>

#include "bench/rounds.hpp"
#include "simt/kernel.hpp"
#include "simt/queue.hpp"
#include "simt/range.hpp"
#include "workloads/staging/strategies.hpp"
#include "workloads/staging/working_set.hpp"

namespace gpumalloc::workloads {
namespace {

using bench::param;

constexpr std::uint64_t most_visits = 1U << 20;
constexpr std::uint64_t largest_working_set = std::uint64_t{16} << 30;

void require_possible(const bench::Case& spec, const simt::DeviceInfo& device) {
  if (spec.mode->grouping != bench::Grouping::thread || spec.mode->route != bench::Route::direct) {
    throw bench::Unsupported("the host gets the buffers, so there are no modes; use per-thread");
  }
  const std::uint64_t tiles = param(spec.params, "tiles");
  const std::uint64_t tile_bytes = param(spec.params, "tile-size");
  if (tile_bytes % sizeof(tiles::Word) != 0) {
    throw bench::Unsupported(
        fmt::format("--tile-size must be a multiple of {} B", sizeof(tiles::Word)));
  }
  if (const std::uint64_t visits = tiles * param(spec.params, "passes"); visits > most_visits) {
    throw bench::Unsupported(
        fmt::format("--tiles times --passes is {}; the most is {}", visits, most_visits));
  }
  // The CPU executor's memory is the host's, and must hold the buffers too.
  const std::uint64_t largest = device.executor == simt::Executor::cpu
                                    ? std::min(largest_working_set, device.memory_bytes / 4)
                                    : largest_working_set;
  if (tiles * tile_bytes > largest) {
    throw bench::Unsupported(fmt::format("--tiles times --tile-size is {} B; the most is {} B",
                                         tiles * tile_bytes, largest));
  }
}

simt::Shape shape_for(const simt::DeviceInfo& device, std::size_t words) {
  constexpr std::size_t words_per_thread = 4;
  if (device.executor == simt::Executor::cpu) return {};
  return simt::cover(simt::divide_up(words, words_per_thread));
}

/// By the host's clock, since the calls that are compared are the host's.
simt::Timing time_round(tiles::Strategy& strategy, const std::vector<tiles::Visit>& visits) {
  const simt::ProfilerRange range("run");
  const auto start = std::chrono::steady_clock::now();
  for (const tiles::Visit& visit : visits) strategy.visit(visit);
  strategy.bring_home();
  const std::chrono::duration<double, std::micro> taken = std::chrono::steady_clock::now() - start;
  return {taken.count()};
}

void run_staging(bench::Rounds& rounds) {
  const bench::Params& params = rounds.spec().params;
  simt::Device& device = rounds.device();
  require_possible(rounds.spec(), device.info());

  const auto count = param<std::uint32_t>(params, "tiles");
  const std::size_t words = param(params, "tile-size") / sizeof(tiles::Word);
  const std::vector<tiles::Visit> visits =
      tiles::plan_visits(count, param<std::uint32_t>(params, "passes"),
                         param<std::string>(params, "order"), param(params, "seed"));
  tiles::WorkingSet working_set(device.mapped_memory(), count, words);
  const auto queue = simt::open_queue(device);
  const tiles::Route route{working_set, device.memory(), *queue, tiles::change_kernel(),
                           shape_for(device.info(), words)};
  const auto strategy = tiles::make_strategy(param<std::string>(params, "strategy"), route,
                                             params.contains("lines") ? param(params, "lines") : 0);
  queue->launch(route.kernel, route.shape, tiles::Job{});
  queue->synchronize();

  while (rounds.next()) {
    rounds.enter_phase("run");
    rounds.record(time_round(*strategy, visits), route.kernel);
    working_set.check(visits);
  }

  const auto all_rounds = static_cast<double>(rounds.warm_count() + 1);
  const double uploaded = static_cast<double>(queue->bytes_to_device()) / all_rounds;
  rounds.set_metric("bytes_to_device", uploaded);
  rounds.set_metric("bytes_to_host", static_cast<double>(queue->bytes_to_host()) / all_rounds);
  rounds.set_metric("hit_rate",
                    1 - uploaded / static_cast<double>(visits.size() * working_set.tile_bytes()));
  rounds.measurement().requests = visits.size();
}

}  // namespace

bench::Workload Staging::describe() {
  using bench::OptionKind;
  return {.name = "staging",
          .description = "how the host should get device buffers for the tiles that it ships",
          .options = {bench::choice_option("strategy", "Where a tile's device buffer comes from",
                                           {"malloc", "pool", "cache"}, "malloc,pool,cache"),
                      {"tiles", 0, OptionKind::count, "Tiles in the working set", "16", "16", 1,
                       1U << 16},
                      {"tile-size", 0, OptionKind::bytes, "Bytes in a tile, and in a line", "1MiB",
                       "16KiB", sizeof(tiles::Word), 1U << 30},
                      bench::choice_option("order", "The order in which tiles are visited",
                                           {"cyclic", "random", "clustered"}, "cyclic"),
                      bench::only_with("strategy", "cache",
                                       {"lines", 0, OptionKind::count, "Lines in the cache", "16",
                                        "16", 1, 1U << 16}),
                      {"passes", 0, OptionKind::count, "Visits to each tile in a round", "8", "8",
                       1, most_visits}},
          .run_without_allocator = &run_staging,
          .metrics = {{"hit_rate", bench::Unit::share, "visits that uploaded nothing",
                       bench::Better::higher, true},
                      {"bytes_to_device", bench::Unit::bytes, "uploaded in a round"},
                      {"bytes_to_host", bench::Unit::bytes, "downloaded in a round"}}};
}

}  // namespace gpumalloc::workloads
