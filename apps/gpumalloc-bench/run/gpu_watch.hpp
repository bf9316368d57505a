#pragma once

#include <cstddef>
#include <optional>
#include <string>

namespace gpumalloc::driver {

/// Asks NVML what else is going on in a GPU. The library comes with the driver, so it is loaded at
/// run time. What it cannot tell, or all if it is missing, reads as nothing.
class GpuWatch {
 public:
  explicit GpuWatch(const std::string& uuid);

  struct Reading {
    std::optional<unsigned> sm_clock_mhz;
    bool is_throttled = false;
    /// That have a compute context. Their numbers may be another namespace's.
    std::size_t processes = 0;
  };
  [[nodiscard]] Reading read() const;

 private:
  void* device_ = nullptr;
};

}  // namespace gpumalloc::driver
