#pragma once

#include <functional>
#include <memory>

#include "simt/device.hpp"
#include "simt/queue.hpp"

namespace gpumalloc::simt {

/// Times several steps in a queue, as `Device::time` does one kernel.
class Stopwatch {
 public:
  using Steps = std::function<void()>;

  Stopwatch() = default;
  Stopwatch(const Stopwatch&) = delete;
  Stopwatch& operator=(const Stopwatch&) = delete;
  virtual ~Stopwatch() = default;

  /// `ahead` queues work before the clock starts, so it must not wait for any, nor load a kernel.
  /// `afterwards`, unless it is empty, is called when that work has finished, and may queue more:
  /// the trip to the host and back is part of the time.
  virtual Timing time(const Steps& ahead, const Steps& afterwards) = 0;
};

/// `queue` must come from `open_queue(device)`. While `profiling` it launches no gate kernel.
std::unique_ptr<Stopwatch> open_stopwatch(Device& device, Queue& queue, bool profiling);

}  // namespace gpumalloc::simt
