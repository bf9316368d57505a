#include "apps/gpumalloc-bench/run/gpu_watch.hpp"

#include <dlfcn.h>
#include <array>
#include <cstdint>

namespace gpumalloc::driver {
namespace {

// From nvml.h, which not every toolkit has.
constexpr int nvml_clock_sm = 1;
/// The power cap, the hardware's slowdown, the two thermal slowdowns and the power brake.
constexpr unsigned long long nvml_throttles = 0x4 | 0x8 | 0x20 | 0x40 | 0x80;

struct NvmlProcess {
  unsigned pid;
  unsigned long long memory;
  unsigned gpu_instance;
  unsigned compute_instance;
};

/// Whether the function is there and succeeds.
template <class... Args>
bool call_nvml(const char* name, Args... arguments) {
  static void* const library = ::dlopen("libnvidia-ml.so.1", RTLD_NOW);
  void* function = library != nullptr ? ::dlsym(library, name) : nullptr;
  return function != nullptr && reinterpret_cast<int (*)(Args...)>(function)(arguments...) == 0;
}

}  // namespace

GpuWatch::GpuWatch(const std::string& uuid) {
  if (!call_nvml("nvmlInit_v2") || !call_nvml("nvmlDeviceGetHandleByUUID", uuid.c_str(), &device_))
    device_ = nullptr;
}

GpuWatch::Reading GpuWatch::read() const {
  Reading reading;
  if (device_ == nullptr) return reading;
  if (unsigned mhz = 0; call_nvml("nvmlDeviceGetClockInfo", device_, nvml_clock_sm, &mhz))
    reading.sm_clock_mhz = mhz;
  if (unsigned long long reasons = 0;
      call_nvml("nvmlDeviceGetCurrentClocksThrottleReasons", device_, &reasons)) {
    reading.is_throttled = (reasons & nvml_throttles) != 0;
  }
  std::array<NvmlProcess, 256> processes{};
  if (unsigned count = processes.size();
      call_nvml("nvmlDeviceGetComputeRunningProcesses_v3", device_, &count, processes.data())) {
    reading.processes = count;
  }
  return reading;
}

}  // namespace gpumalloc::driver
