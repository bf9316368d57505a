#pragma once

// SIMT_FN marks code that runs in a kernel, on either executor. On a GPU it is always inlined: a
// call that takes a handle by reference forces the handle into local memory.
// SIMT_COLD_FN keeps a rare path out of line. Pass it everything by value.
#ifdef __CUDA_ARCH__
#define SIMT_FN __host__ __device__ __forceinline__
#define SIMT_COLD_FN __host__ __device__ __noinline__ inline
#elif defined(__CUDACC__)
#define SIMT_FN __host__ __device__ inline
#define SIMT_COLD_FN __host__ __device__ inline
#else
#define SIMT_FN inline
#define SIMT_COLD_FN inline
#endif
