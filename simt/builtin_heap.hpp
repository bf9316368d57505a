#pragma once

#include <cstddef>
#include <cstdlib>

#include "simt/cpu/runtime.hpp"
#include "simt/function.hpp"

// The executor's own heap: CUDA's on a GPU, the C library's under a budget on the CPU.
// `Memory::reserve_builtin_heap` sizes it.
namespace gpumalloc::simt {

SIMT_FN void* builtin_malloc(std::size_t size) {
#ifdef __CUDA_ARCH__
  return ::malloc(size);
#else
  return cpu::builtin_malloc(size);
#endif
}

SIMT_FN void builtin_free(void* pointer) {
#ifdef __CUDA_ARCH__
  ::free(pointer);
#else
  cpu::builtin_free(pointer);
#endif
}

#if defined(__CUDACC_RDC__) || !defined(__CUDACC__)
/// The same heap through `cudaMalloc`, which needs relocatable device code.
SIMT_FN void* runtime_malloc(std::size_t size) {
#ifdef __CUDA_ARCH__
  void* pointer = nullptr;
  return cudaMalloc(&pointer, size) == cudaSuccess ? pointer : nullptr;
#else
  return cpu::builtin_malloc(size);
#endif
}

SIMT_FN void runtime_free(void* pointer) {
#ifdef __CUDA_ARCH__
  // It fails only for a pointer that is not the heap's, and `free` has nobody to tell.
  if (cudaFree(pointer) != cudaSuccess) __trap();
#else
  cpu::builtin_free(pointer);
#endif
}
#endif

}  // namespace gpumalloc::simt
