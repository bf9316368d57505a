#pragma once

#include <cstddef>
#include <cstdint>

#ifdef __CUDACC__
#include "simt/gpu/check.hpp"
#endif

// What an outside allocator does to the machine behind the executor's back.
namespace gpumalloc::bench::adapter {

/// The size of this process's address space.
std::int64_t host_bytes_in_use();

#ifdef __CUDACC__
template <class H>
__global__ void never_calls(H handle, std::size_t size, void** block) {
  if (block == nullptr) return;
  handle.free(*block);
  *block = handle.malloc(size);
}
#endif

/// On a GPU, by all processes.
inline std::int64_t bytes_in_use([[maybe_unused]] bool on_gpu) {
#ifdef __CUDACC__
  if (on_gpu) {
    std::size_t free = 0;
    std::size_t total = 0;
    simt::gpu::check(cudaMemGetInfo(&free, &total), "measuring the footprint");
    return static_cast<std::int64_t>(total - free);
  }
#endif
  return host_bytes_in_use();
}

/// Outside code works in the default stream, which ours do not wait for, and seldom checks a call.
inline void settle([[maybe_unused]] bool on_gpu, [[maybe_unused]] const char* action) {
#ifdef __CUDACC__
  if (!on_gpu) return;
  simt::gpu::check(cudaGetLastError(), action);
  simt::gpu::check(cudaDeviceSynchronize(), action);
#endif
}

/// What CUDA sets aside only when a kernel that could call the handle first runs: its globals, its
/// stack and the built-in heap.
template <class H>
std::int64_t bytes_taken_at_first_launch([[maybe_unused]] bool on_gpu,
                                         [[maybe_unused]] const H& handle) {
#ifdef __CUDACC__
  if (on_gpu) {
    const std::int64_t before = bytes_in_use(on_gpu);
    never_calls<<<1, 1>>>(handle, 0, nullptr);
    settle(on_gpu, "loading the allocator's code");
    return bytes_in_use(on_gpu) - before;
  }
#endif
  return 0;
}

}  // namespace gpumalloc::bench::adapter
