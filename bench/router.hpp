#pragma once

#include <cstdint>
#include <memory>
#include <typeindex>

#include "bench/guarded_heap.hpp"
#include "bench/placement.hpp"
#include "bench/population.hpp"
#include "bench/rounds.hpp"
#include "simt/device.hpp"

namespace gpumalloc::bench {

/// What all of a case's launches have in common.
struct Launches {
  Rounds& rounds;
  const GuardedHeap& heap;
  Population population;
  simt::Shape shape;
  simt::SmSplit granted;  ///< What the device is confined to.
};

/// Launches a workload's kernel bodies so that their requests reach the heap by the case's route:
/// directly, or through a split or a fused service. `args` points to the body's `Args`.
class Router : protected Launches {
 public:
  explicit Router(const Launches& launches) : Launches(launches) {}
  Router(const Router&) = delete;
  Router& operator=(const Router&) = delete;
  virtual ~Router() = default;

  /// The one that is timed.
  [[nodiscard]] virtual const simt::Kernel& kernel(std::type_index body) const = 0;
  /// With nobody taking part, to load the kernel.
  virtual void run_empty(std::type_index body, const void* args) = 0;
  virtual simt::Timing time(std::type_index body, const Population& asking, const void* args) = 0;
  /// Blocks that went out by this route and did not come back by it. A direct call keeps no count.
  [[nodiscard]] virtual std::int64_t unfreed_blocks() const { return 0; }
  /// Sets the metrics of the route, after the last round.
  virtual void report() = 0;

 protected:
  [[nodiscard]] const Case& spec() const { return rounds.spec(); }
  [[nodiscard]] simt::Device& device() const { return rounds.device(); }
  [[nodiscard]] unsigned sms(simt::Stream role) const { return granted.at(simt::index_of(role)); }
};

std::unique_ptr<Router> make_router(const Launches& launches, Launch launch);

}  // namespace gpumalloc::bench
