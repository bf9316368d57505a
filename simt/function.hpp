#pragma once

// SIMT_FN marks code that runs in a kernel, on either executor. On a GPU it is always inlined: a
// call forces a handle, and whatever else is live across it, into local memory.
// SIMT_RARE is for a long path that is seldom taken, which is compiled once for all its callers. It
// takes a few words by value, so the call needs no local memory.
// SIMT_ROLLED goes before a rare loop, which unrolling would only make hungrier for registers.
#ifdef __CUDA_ARCH__
#define SIMT_FN __host__ __device__ __forceinline__
#define SIMT_RARE __host__ __device__ __noinline__ inline
#define SIMT_ROLLED _Pragma("unroll 1")
#elif defined(__CUDACC__)
#define SIMT_FN __host__ __device__ inline
#define SIMT_RARE SIMT_FN
#define SIMT_ROLLED
#else
#define SIMT_FN inline
#define SIMT_RARE SIMT_FN
#define SIMT_ROLLED
#endif
