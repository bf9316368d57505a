#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "simt/error.hpp"
#include "simt/memory.hpp"

namespace gpumalloc::simt {

enum class Executor : std::uint8_t { gpu, cpu };

struct DeviceInfo {
  Executor executor = Executor::cpu;
  int index = 0;
  std::string name;
  unsigned sms = 0;
  std::uint64_t memory_bytes = 0;
  std::string driver;   ///< The CUDA version that the driver supports; empty on the CPU.
  std::string toolkit;  ///< The CUDA version of the build; empty on the CPU.
};

struct Extent {
  unsigned x = 1;
  unsigned y = 1;
  unsigned z = 1;

  [[nodiscard]] constexpr std::uint64_t count() const { return std::uint64_t{x} * y * z; }
  friend auto operator<=>(const Extent&, const Extent&) = default;
};

struct Shape {
  Extent grid;
  Extent block;
};

/// Pointers to a kernel's arguments, in order. They are copied at the launch.
using Arguments = std::span<const void* const>;

/// A kernel with its types erased; `make_kernel` builds one. An executor that cannot run it has a
/// null entry.
struct Kernel {
  using CpuBody = std::function<void(void* shared)>;

  const void* gpu_entry = nullptr;
  CpuBody (*bind_cpu)(Arguments) = nullptr;
  std::size_t shared_bytes = 0;
};

/// Kernels in one stream run in order; those in different streams may run together.
enum class Stream : std::uint8_t { main, manager, collector };
inline constexpr std::size_t stream_count = 3;

struct KernelResources {
  unsigned registers = 0;
  std::size_t local_bytes = 0;
};

struct Timing {
  double microseconds = 0;
  /// The gate opened before the launch was queued, so the time includes the launch.
  bool includes_launch = false;
};

/// How the CPU executor interleaves threads. The same values replay the same run.
struct Schedule {
  std::uint64_t seed = 1;
  unsigned switch_one_in = 4;  ///< An atomic passes control on once in this many times.
  unsigned split_one_in = 16;  ///< Lanes that reach `active_lanes` together are split this often.
  unsigned stall_one_in = 0;   ///< A warp's turn ends in a stall this often; 0 is never.
  unsigned longest_stall = 0;  ///< In turns of the other warps.
};

/// One GPU, or the CPU executor. Failures are thrown as `Error`.
class Device {
 public:
  Device() = default;
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  [[nodiscard]] virtual const DeviceInfo& info() const = 0;
  virtual Memory& memory() = 0;
  /// Restarts the CPU executor's scheduler. A GPU schedules as it likes.
  virtual void set_schedule(const Schedule& schedule) = 0;

  /// Loading is lazy, and deadlocks behind a persistent kernel: load every kernel before one
  /// starts. The CPU executor has no resources to report.
  virtual std::optional<KernelResources> load(const Kernel& kernel) = 0;
  virtual void launch(Stream stream, const Kernel& kernel, Shape shape, Arguments arguments) = 0;
  virtual void synchronize(Stream stream) = 0;
  /// Runs a kernel in the main stream to its end.
  virtual Timing time(const Kernel& kernel, Shape shape, Arguments arguments) = 0;

  /// Runs a kernel in the main stream to its end, untimed.
  template <class... Args>
  void run(const Kernel& kernel, Shape shape, const Args&... args) {
    const std::array<const void*, sizeof...(Args)> arguments{static_cast<const void*>(&args)...};
    launch(Stream::main, kernel, shape, arguments);
    synchronize(Stream::main);
  }
};

/// Creates no context. Throws Unavailable, with the reason, when there is no GPU.
std::vector<DeviceInfo> list_gpus();
/// Throws Unavailable, with the reason, when the GPU is missing or cannot run this build.
std::unique_ptr<Device> open_gpu(int index);
/// Only one may be open in a process at a time.
std::unique_ptr<Device> open_cpu();

}  // namespace gpumalloc::simt
