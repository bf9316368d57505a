#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

#include "simt/gpu/check.hpp"
#include "simt/memory.hpp"

namespace gpumalloc::simt {

/// The current GPU's memory. It needs only the CUDA runtime, so a program can use an allocator
/// with nothing else of this project built.
class GpuMemory : public Memory {
 public:
  /// Fills and copies go through `stream`, and wait for no other.
  explicit GpuMemory(cudaStream_t stream = nullptr) : stream_(stream) {}

  void* allocate(std::size_t bytes) override {
    void* pointer = nullptr;
    gpu::check(cudaMalloc(&pointer, bytes), "allocating device memory");
    return pointer;
  }

  void release(void* pointer) noexcept override {
    gpu::check_quietly(cudaFree(pointer), "freeing device memory");
  }

  void fill(void* target, unsigned char value, std::size_t bytes) override {
    finish(cudaMemsetAsync(target, value, bytes, stream_), "filling device memory");
  }

  void upload(void* target, const void* source, std::size_t bytes) override {
    finish(cudaMemcpyAsync(target, source, bytes, cudaMemcpyHostToDevice, stream_),
           "copying to the device");
  }

  void download(void* target, const void* source, std::size_t bytes) override {
    finish(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDeviceToHost, stream_),
           "copying from the device");
  }

  std::size_t reserve_builtin_heap(std::size_t bytes) override {
    // Once the heap has been used, even setting the same size again is an error.
    if (bytes != builtin_heap_asked_) {
      gpu::check(cudaDeviceSetLimit(cudaLimitMallocHeapSize, bytes), "sizing the built-in heap");
      builtin_heap_asked_ = bytes;
    }
    std::size_t granted = 0;
    gpu::check(cudaDeviceGetLimit(&granted, cudaLimitMallocHeapSize), "sizing the built-in heap");
    return granted;
  }

 private:
  void finish(cudaError_t queued, const char* action) const {
    gpu::check(queued, action);
    gpu::check(cudaStreamSynchronize(stream_), action);
  }

  cudaStream_t stream_;
  std::size_t builtin_heap_asked_ = 0;
};

}  // namespace gpumalloc::simt
