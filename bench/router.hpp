#pragma once

#include <cstdint>
#include <memory>
#include <typeindex>

#include "bench/heap.hpp"
#include "bench/placement.hpp"
#include "bench/population.hpp"
#include "bench/rounds.hpp"
#include "simt/device.hpp"

namespace gpumalloc::bench {

/// Launches a workload's kernel bodies so that their requests reach the heap by the case's route:
/// directly, or through a split or a fused service. `args` points to the body's `Args`.
class Router {
 public:
  Router() = default;
  Router(const Router&) = delete;
  Router& operator=(const Router&) = delete;
  virtual ~Router() = default;

  /// The one that is timed.
  [[nodiscard]] virtual const simt::Kernel& kernel(std::type_index body) const = 0;
  /// With nobody taking part, to load the kernel.
  virtual void run_empty(std::type_index body, const void* args) = 0;
  virtual simt::Timing time(std::type_index body, const Population& population,
                            const void* args) = 0;
  /// Blocks that went out by this route and did not come back by it. A direct call keeps no count.
  [[nodiscard]] virtual std::int64_t unfreed_blocks() const { return 0; }
  /// Sets the metrics of the route, after the last round.
  virtual void report() = 0;
};

/// What all of a case's launches have in common.
struct Launches {
  Rounds& rounds;
  const Heap& heap;
  Population population;
  simt::Shape shape;
};

/// `granted` is what the device was confined to for this placement.
std::unique_ptr<Router> make_router(const Launches& launches, Launch launch,
                                    const simt::SmSplit& granted);

}  // namespace gpumalloc::bench
