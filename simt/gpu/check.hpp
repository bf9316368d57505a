#pragma once

#include <cuda_runtime_api.h>

#include <cstdio>
#include <string>

#include "simt/error.hpp"

namespace gpumalloc::simt::gpu {

inline std::string describe(cudaError_t status) {
  return std::string(cudaGetErrorName(status)) + " (" + cudaGetErrorString(status) + ")";
}

inline void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  // Clears an error that is not sticky, so that the next call is not blamed for it.
  static_cast<void>(cudaGetLastError());
  const std::string message = describe(status) + " while " + action;
  if (status == cudaErrorMemoryAllocation) throw OutOfMemory(message);
  if (status == cudaErrorLaunchTimeout) {
    throw Refused(message + "; use a GPU that has no display, and so no watchdog");
  }
  if (status == cudaErrorNotSupported) {
    throw Refused(message + "; under MPS, for one, a kernel cannot call cudaMalloc");
  }
  throw Error(message);
}

/// For destructors. After a fault every call fails with the error already thrown, which is not
/// worth repeating.
inline void check_quietly(cudaError_t status, const char* action) noexcept {
  if (status == cudaSuccess || std::uncaught_exceptions() > 0) return;
  std::fprintf(stderr, "gpumalloc: %s while %s\n", cudaGetErrorName(status), action);
}

}  // namespace gpumalloc::simt::gpu
