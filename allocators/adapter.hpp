#pragma once

#include <cstddef>
#include <vector>

#include "allocators/info.hpp"

#ifdef __CUDACC__
#include "simt/gpu/check.hpp"
#endif

// All that the adapter of an outside allocator includes; docs/outside-allocators.md is the guide.

/// Names a header's adapters. Write it once, outside any namespace.
#define GPUMALLOC_ADAPTERS(...) using GpumallocAdapters = ::gpumalloc::Adapters<__VA_ARGS__>

namespace gpumalloc {

template <class... Types>
struct Adapters {};

using AddressRanges = std::vector<AddressRange>;

#ifdef __CUDACC__
/// Throws unless the call succeeded. A lack of memory makes the case `unsupported`, and any other
/// error makes it `crashed`.
inline void check_cuda(cudaError_t status) { simt::gpu::check(status, "running the adapter"); }
#endif

}  // namespace gpumalloc
