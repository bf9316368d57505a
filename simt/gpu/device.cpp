#include "simt/device.hpp"

#include <cuda_profiler_api.h>
#include <cuda_runtime_api.h>
#include <fmt/format.h>
#include <sched.h>

#include <array>
#include <cstdlib>
#include <string>
#include <thread>
#include <utility>

#include "simt/gpu/check.hpp"
#include "simt/gpu/clock.hpp"
#include "simt/gpu/identity.hpp"
#include "simt/gpu/launch.hpp"
#include "simt/gpu/mapped_memory.hpp"
#include "simt/gpu/owned.hpp"
#include "simt/gpu/partition.hpp"
#include "simt/gpu/recycling_memory.hpp"

namespace gpumalloc::simt {
namespace {

using gpu::check;
using gpu::make_stream;
using gpu::Owned;

int count_gpus() {
  int driver = 0;
  check(cudaDriverGetVersion(&driver), "asking for the driver's version");
  if (driver == 0) throw NoGpu("no NVIDIA driver is installed");
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorNoDevice || status == cudaErrorStubLibrary)
    throw NoGpu(gpu::describe(status));
  if (status != cudaSuccess) throw Unavailable(gpu::describe(status));
  return count;
}

DeviceInfo describe_gpu(int index) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, index), "reading a device's properties");
  int driver = 0;
  check(cudaDriverGetVersion(&driver), "asking for the driver's version");
  return {.executor = Executor::gpu,
          .index = index,
          .name = properties.name,
          .sms = static_cast<unsigned>(properties.multiProcessorCount),
          .memory_bytes = properties.totalGlobalMem,
          .driver = gpu::version_text(driver),
          .toolkit = gpu::version_text(CUDART_VERSION),
          .sm_groups = gpu::sm_groups(index),
          .uuid = gpu::uuid_text(properties.uuid.bytes)};
}

class GpuDevice final : public Device {
 public:
  explicit GpuDevice(int index) : info_(describe_gpu(index)) {
    info_.architecture = fmt::format("compute_{}", clock_.architecture());
    info_.clock_step_us = clock_.measure_step_us(native(Stream::main));
  }

  [[nodiscard]] const DeviceInfo& info() const override { return info_; }
  Memory& memory() override { return memory_; }
  Memory& mapped_memory() override { return mapped_memory_; }
  void release_spare_memory(std::size_t heap_bytes) override { memory_.release_spares(heap_bytes); }
  void set_schedule(const Schedule& /*schedule*/) override {}

  SmSplit confine(const SmSplit& wanted) override {
    confined_ = false;
    if (wanted == SmSplit{}) return {};
    // The last one is kept, since one case after another asks for the same.
    if (!partition_ || partition_->wanted() != wanted) {
      warm_stream_ = nullptr;
      partition_.emplace(info_.index, wanted);
    }
    confined_ = true;
    return partition_->granted();
  }

  void set_profiling(bool on) override {
    check(on ? cudaProfilerStart() : cudaProfilerStop(), "switching the profiler");
    profiling_ = on;
  }

  void set_host_task(const std::function<void()>& task) override {
    host_thread_ = {};
    if (!task) return;
    cpu_set_t cpus;
    if (::sched_getaffinity(0, sizeof(cpus), &cpus) == 0 && CPU_COUNT(&cpus) < 2) {
      throw Refused("two host threads must spin at once, and this process has one CPU");
    }
    host_thread_ = std::jthread([task](const std::stop_token& stop) {
      while (!stop.stop_requested()) task();
    });
  }

  std::optional<KernelResources> load(const Kernel& kernel) override {
    cudaFuncAttributes attributes{};
    check(cudaFuncGetAttributes(&attributes, kernel.gpu_entry), "loading a kernel");
    return KernelResources{static_cast<unsigned>(attributes.numRegs), attributes.localSizeBytes};
  }

  unsigned resident_blocks(const Kernel& kernel, Extent block) override {
    int per_sm = 0;
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&per_sm, kernel.gpu_entry,
                                                        static_cast<int>(block.count()), 0),
          "asking for a kernel's occupancy");
    return static_cast<unsigned>(per_sm) * info_.sms;
  }

  void launch(Stream stream, const Kernel& kernel, Shape shape, Arguments arguments) override {
    gpu::launch(native(stream), kernel, shape, arguments);
  }

  void synchronize(Stream stream) override {
    check(cudaStreamSynchronize(native(stream)), "running a kernel");
  }

  Timing time(const Kernel& kernel, Shape shape, Arguments arguments) override {
    // The first use of the gate and the events is slow, and would count against a cold round.
    if (std::exchange(warm_stream_, native(Stream::main)) != native(Stream::main)) {
      clock_.time(native(Stream::main), profiling_, [] {});
    }
    return clock_.time(native(Stream::main), profiling_,
                       [&] { launch(Stream::main, kernel, shape, arguments); });
  }

 private:
  [[nodiscard]] cudaStream_t native(Stream stream) const {
    cudaStream_t confined = confined_ ? partition_->stream(stream) : nullptr;
    return confined != nullptr ? confined : streams_.at(index_of(stream)).get();
  }

  DeviceInfo info_;
  std::array<Owned<cudaStream_t>, stream_count> streams_{make_stream(), make_stream(),
                                                         make_stream()};
  std::optional<gpu::Partition> partition_;
  bool confined_ = false;
  bool profiling_ = false;
  cudaStream_t warm_stream_ = nullptr;
  gpu::RecyclingMemory memory_{native(Stream::main)};
  gpu::MappedMemory mapped_memory_;
  gpu::Clock clock_;
  std::jthread host_thread_;
};

}  // namespace

std::vector<DeviceInfo> list_gpus() {
  std::vector<DeviceInfo> gpus;
  for (int index = 0, count = count_gpus(); index < count; ++index) {
    gpus.push_back(describe_gpu(index));
  }
  return gpus;
}

std::unique_ptr<Device> open_gpu(int index) {
  // CUDA's usual number. Under MPS it is two, and a split service needs three.
  ::setenv("CUDA_DEVICE_MAX_CONNECTIONS", "8", /*replace=*/0);
  if (const int count = count_gpus(); index < 0 || index >= count) {
    throw Unavailable("there is no GPU " + std::to_string(index) + "; this machine has " +
                      std::to_string(count));
  }
  try {
    check(cudaSetDevice(index), "opening the GPU");
    return std::make_unique<GpuDevice>(index);
  } catch (const Error& error) {
    throw Unavailable(error.what());
  }
}

}  // namespace gpumalloc::simt
