#pragma once

#include <cuda_runtime_api.h>

#include "simt/device.hpp"
#include "simt/gpu/check.hpp"

namespace gpumalloc::simt::gpu {

inline void launch(cudaStream_t stream, const Kernel& kernel, Shape shape, Arguments arguments) {
  check(cudaLaunchKernel(kernel.gpu_entry, {shape.grid.x, shape.grid.y, shape.grid.z},
                         {shape.block.x, shape.block.y, shape.block.z},
                         const_cast<void**>(arguments.data()), 0, stream),
        "launching a kernel");
}

}  // namespace gpumalloc::simt::gpu
