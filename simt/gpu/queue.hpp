#pragma once

#include <cuda_runtime_api.h>

#include <algorithm>
#include <cstdint>
#include <limits>
#include <memory>
#include <mutex>

#include "simt/gpu/check.hpp"
#include "simt/gpu/launch.hpp"
#include "simt/gpu/owned.hpp"
#include "simt/queue.hpp"

namespace gpumalloc::simt {

/// A stream of the GPU that is current when it is made. Like `GpuMemory`, it needs only the CUDA
/// runtime.
class GpuQueue final : public Queue {
 public:
  /// A new stream, which does not synchronise with the default one.
  GpuQueue() : owned_(gpu::make_stream()), stream_(owned_.get()) {}

  /// `stream` must outlive the queue.
  explicit GpuQueue(cudaStream_t stream) : stream_(stream) {}

  ~GpuQueue() override {
    gpu::check_quietly(cudaStreamSynchronize(stream_), "finishing a stream");
    if (pool_ != nullptr) gpu::check_quietly(cudaMemPoolDestroy(pool_), "destroying a pool");
  }

  [[nodiscard]] cudaStream_t stream() const { return stream_; }

  void* allocate(std::size_t bytes) override {
    void* block = nullptr;
    gpu::check(cudaMallocFromPoolAsync(&block, std::max<std::size_t>(bytes, 1), pool(), stream_),
               "allocating from a pool");
    return block;
  }

  void release(void* block) override {
    gpu::check(cudaFreeAsync(block, stream_), "freeing to a pool");
  }

  SharedEvent record() override {
    auto event = std::make_shared<GpuEvent>(device_);
    gpu::check(cudaEventRecord(event->native.get(), stream_), "recording an event");
    return event;
  }

  void wait(const SharedEvent& event) override {
    if (const auto* own = dynamic_cast<const GpuEvent*>(event.get())) {
      gpu::check(cudaStreamWaitEvent(stream_, own->native.get(), 0), "queueing a wait");
    } else {
      event->synchronize();
    }
  }

  void synchronize() override { gpu::check(cudaStreamSynchronize(stream_), "running a stream"); }

 private:
  struct GpuEvent final : Event {
    /// An event belongs to the GPU that is current when it is made, which may not be the queue's.
    explicit GpuEvent(int device) {
      const int current = current_device();
      if (current != device) gpu::check(cudaSetDevice(device), "choosing a GPU");
      cudaEvent_t made = nullptr;
      const cudaError_t status = cudaEventCreateWithFlags(&made, cudaEventDisableTiming);
      native.reset(made);
      if (current != device) gpu::check(cudaSetDevice(current), "choosing a GPU");
      gpu::check(status, "creating an event");
    }

    void synchronize() const override {
      gpu::check(cudaEventSynchronize(native.get()), "waiting for an event");
    }

    gpu::Owned<cudaEvent_t> native;
  };

  static int current_device() {
    int device = 0;
    gpu::check(cudaGetDevice(&device), "asking for the current GPU");
    return device;
  }

  /// Not the default pool, which returns its memory to the system at every synchronisation unless
  /// a setting of the whole process is changed.
  cudaMemPool_t pool() {
    const std::scoped_lock lock(pool_mutex_);
    if (pool_ != nullptr) return pool_;
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    properties.location.id = device_;
    gpu::check(cudaMemPoolCreate(&pool_, &properties), "creating a pool");
    std::uint64_t keep = std::numeric_limits<std::uint64_t>::max();
    gpu::check(cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &keep),
               "creating a pool");
    return pool_;
  }

  void copy(void* target, const void* source, std::size_t bytes, Direction direction) override {
    const cudaMemcpyKind kind =
        direction == Direction::to_device ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost;
    gpu::check(cudaMemcpyAsync(target, source, bytes, kind, stream_), "queueing a copy");
  }

  void submit(const Kernel& kernel, Shape shape, Arguments arguments) override {
    gpu::launch(stream_, kernel, shape, arguments);
  }

  int device_ = current_device();
  gpu::Owned<cudaStream_t> owned_;
  cudaStream_t stream_;
  std::mutex pool_mutex_;
  cudaMemPool_t pool_ = nullptr;
};

}  // namespace gpumalloc::simt
