#pragma once

#include "simt/device.hpp"

namespace gpumalloc::workloads::latency {

struct ClockRate {
  double ns_per_tick = 1;
  double reading_ticks = 0;  ///< Between two readings with nothing in between.
};

/// Measures `simt::ticks_after`, whose rate follows the GPU's boost clock.
class Calibrator {
 public:
  explicit Calibrator(simt::Device& device) : device_(device), rate_(device.memory(), 1) {}

  ClockRate measure();

 private:
  simt::Device& device_;
  simt::Buffer<ClockRate> rate_;
};

}  // namespace gpumalloc::workloads::latency
