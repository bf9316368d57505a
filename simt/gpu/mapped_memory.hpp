#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstring>

#include "simt/gpu/check.hpp"
#include "simt/memory.hpp"

namespace gpumalloc::simt::gpu {

/// Pinned host memory that kernels reach at the same address. Not managed memory, whose pages
/// would migrate at every exchange.
class MappedMemory final : public Memory {
 public:
  void* allocate(std::size_t bytes) override {
    void* pointer = nullptr;
    check(cudaHostAlloc(&pointer, bytes, cudaHostAllocMapped), "allocating pinned memory");
    return pointer;
  }

  void release(void* pointer) noexcept override {
    check_quietly(cudaFreeHost(pointer), "freeing pinned memory");
  }

  void fill(void* target, unsigned char value, std::size_t bytes) override {
    std::memset(target, value, bytes);
  }

  void upload(void* target, const void* source, std::size_t bytes) override {
    std::memcpy(target, source, bytes);
  }

  void download(void* target, const void* source, std::size_t bytes) override {
    std::memcpy(target, source, bytes);
  }

  std::size_t reserve_builtin_heap(std::size_t /*bytes*/) override {
    throw Error("the built-in heap cannot lie in host memory");
  }
};

}  // namespace gpumalloc::simt::gpu
