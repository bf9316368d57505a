#pragma once

#include <cstdint>

#include "simt/bits.hpp"
#include "simt/cpu/runtime.hpp"
#include "simt/error.hpp"
#include "simt/function.hpp"

// Who a thread is. Indices are linear, x fastest, so that no code depends on a launch's shape.
namespace gpumalloc::simt {

inline constexpr unsigned warp_size = 32;
inline constexpr unsigned largest_block = 1024;

SIMT_FN unsigned thread_in_block() {
#ifdef __CUDA_ARCH__
  return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
#else
  return cpu::identity().thread;
#endif
}

SIMT_FN unsigned block_size() {
#ifdef __CUDA_ARCH__
  return blockDim.x * blockDim.y * blockDim.z;
#else
  return cpu::identity().threads;
#endif
}

SIMT_FN std::uint64_t block_index() {
#ifdef __CUDA_ARCH__
  return blockIdx.x + std::uint64_t{gridDim.x} * (blockIdx.y + gridDim.y * blockIdx.z);
#else
  return cpu::identity().block;
#endif
}

/// A cheaper `block_index` for a grid of one dimension. In any other, blocks may share a number.
SIMT_FN unsigned block_in_row() {
#ifdef __CUDA_ARCH__
  return blockIdx.x;
#else
  return static_cast<unsigned>(cpu::identity().block);
#endif
}

/// The sum of the block's coordinates, with x divided by `width`. It tells neighbouring groups of
/// that many blocks apart in a grid of any shape.
SIMT_FN unsigned block_diagonal(unsigned width) {
#ifdef __CUDA_ARCH__
  return blockIdx.x / width + blockIdx.y + blockIdx.z;
#else
  return block_in_row() / width;
#endif
}

SIMT_FN std::uint64_t block_count() {
#ifdef __CUDA_ARCH__
  return std::uint64_t{gridDim.x} * (gridDim.y * gridDim.z);
#else
  return cpu::identity().blocks;
#endif
}

SIMT_FN std::uint64_t thread_index() { return block_index() * block_size() + thread_in_block(); }
SIMT_FN std::uint64_t thread_count() { return block_count() * block_size(); }
SIMT_FN unsigned warp_in_block() { return thread_in_block() / warp_size; }
SIMT_FN unsigned warps_per_block() { return divide_up(block_size(), warp_size); }

SIMT_FN unsigned lane() {
#ifdef __CUDA_ARCH__
  unsigned lane = 0;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  return lane;
#else
  return cpu::identity().thread % warp_size;
#endif
}

/// Only a hint: numbers have gaps, and a thread may move.
SIMT_FN unsigned sm_id() {
#ifdef __CUDA_ARCH__
  unsigned sm = 0;
  asm volatile("mov.u32 %0, %%smid;" : "=r"(sm));
  return sm;
#else
  return cpu::identity().sm;
#endif
}

#ifdef __CUDA_ARCH__
/// Hides from its callers that it never returns, so that their lanes still meet again after the
/// branches around it.
inline __device__ __noinline__ void fail_on_gpu(const char* message) {
  asm volatile("" : "+l"(message));
  if (message != nullptr) __assert_fail(message, __FILE__, __LINE__, "gpumalloc");
}
#endif

/// Fails the launch, as a failed assertion does.
SIMT_FN void fail(const char* message) {
#ifdef __CUDA_ARCH__
  fail_on_gpu(message);
#else
  throw Error(message);
#endif
}

/// For code that a `__host__ __device__` function may name, but that only a kernel can run.
SIMT_FN void require_kernel() {
#ifndef __CUDA_ARCH__
  if (&cpu::identity == nullptr) throw Error("the host has made a call that only a kernel may");
#endif
}

SIMT_FN void sync_block() {
#ifdef __CUDA_ARCH__
  __syncthreads();
#else
  cpu::block_barrier(false);
#endif
}

/// A block barrier that returns whether any thread passed true.
SIMT_FN bool any_in_block(bool vote) {
#ifdef __CUDA_ARCH__
  return __syncthreads_or(vote) != 0;
#else
  return cpu::block_barrier(vote) != 0;
#endif
}

}  // namespace gpumalloc::simt
