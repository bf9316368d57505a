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

/// The pieces into which a device's SMs can be split. There are none without green contexts.
struct SmGroups {
  unsigned count = 0;
  unsigned size = 0;
};

struct DeviceInfo {
  Executor executor = Executor::cpu;
  int index = 0;
  std::string name;
  unsigned sms = 0;
  std::uint64_t memory_bytes = 0;
  std::string driver;   ///< The CUDA version that the driver supports; empty on the CPU.
  std::string toolkit;  ///< The CUDA version of the build; empty on the CPU.
  SmGroups sm_groups;
  std::string uuid;  ///< As `nvidia-smi` shows it.
  // Known once the GPU is open.
  std::string architecture;  ///< That the running code was compiled for, such as `compute_90`.
  double clock_step_us = 0;  ///< Every time is a multiple of this.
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

constexpr std::size_t index_of(Stream stream) { return static_cast<std::size_t>(stream); }

/// A number of SMs for each stream.
using SmSplit = std::array<unsigned, stream_count>;

struct KernelResources {
  unsigned registers = 0;
  std::size_t local_bytes = 0;
};

struct Timing {
  double microseconds = 0;
  /// There was no gate, or it opened before the launch was queued.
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

  // A device may leave out what follows.

  /// Gives each stream SMs of its own, in whole `sm_groups`, and returns the counts granted. A
  /// stream that is given none has the whole device. No kernel may be running.
  virtual SmSplit confine(const SmSplit& /*wanted*/) { return {}; }
  /// How many blocks can be resident together on the whole device, the same number on each SM that
  /// has any.
  virtual unsigned resident_blocks(const Kernel& /*kernel*/, Extent /*block*/) {
    throw Error("this device cannot tell a kernel's occupancy");
  }
  /// Gives back the large blocks that `memory` keeps for reuse, and waits until they are cleared.
  /// It spares one for a heap of `heap_bytes`.
  virtual void release_spare_memory(std::size_t /*heap_bytes*/) {}
  /// Starts or stops an attached profiler. In between, `time` launches no gate kernel.
  virtual void set_profiling(bool /*on*/) {}
  /// Host memory that running kernels can reach; see `simt/host_atomic.hpp`.
  virtual Memory& mapped_memory() { throw Error("this device cannot reach the host's memory"); }
  /// Has the host call `task` over and over while kernels run, until it is replaced by an empty
  /// one. Beside a GPU it has a thread to itself. It must not throw or use this device.
  virtual void set_host_task(const std::function<void()>& task) {
    if (task) throw Error("this device cannot run beside the host");
  }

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
