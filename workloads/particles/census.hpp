#pragma once

#include <cstdint>

#include "simt/device.hpp"
#include "workloads/particles/frames.hpp"

namespace gpumalloc::workloads::particles {

/// What the lists hold after a step.
struct Census {
  Headcount listed;
  std::uint64_t strays = 0;  ///< Not where their flight should have taken them.
  std::uint64_t frames = 0;
  std::uint64_t frames_allocated = 0;  ///< By that step.
  std::uint64_t frames_freed = 0;
};

class CensusTaker {
 public:
  explicit CensusTaker(simt::Device& device) : device_(device), census_(device.memory(), 1) {}

  /// `steps` counts the birth too. Broken links go to `findings`.
  Census take(const Ring& ring, std::uint32_t steps, bench::Findings* findings);

 private:
  simt::Device& device_;
  simt::Buffer<Census> census_;
};

}  // namespace gpumalloc::workloads::particles
