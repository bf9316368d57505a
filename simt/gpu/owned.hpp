#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <type_traits>

#include "simt/gpu/check.hpp"

namespace gpumalloc::simt::gpu {

struct Destroy {
  void operator()(cudaStream_t stream) const {
    check_quietly(cudaStreamDestroy(stream), "destroying a stream");
  }
  void operator()(cudaEvent_t event) const {
    check_quietly(cudaEventDestroy(event), "destroying an event");
  }
};

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroy>;

}  // namespace gpumalloc::simt::gpu
