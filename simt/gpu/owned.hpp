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

inline Owned<cudaStream_t> make_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  return Owned<cudaStream_t>(stream);
}

inline Owned<cudaEvent_t> make_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreate(&event), "creating an event");
  return Owned<cudaEvent_t>(event);
}

}  // namespace gpumalloc::simt::gpu
