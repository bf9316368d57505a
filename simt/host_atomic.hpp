#pragma once

#include <cstdint>

#include "simt/atomic.hpp"

// A kernel's side of a word in `Device::mapped_memory` that a running host thread shares through
// std::atomic_ref.
namespace gpumalloc::simt {

template <Order order = relaxed>
SIMT_FN std::uint64_t load_from_host(const std::uint64_t* address) {
  static_assert(order == relaxed || order == acquire);
#ifdef __CUDA_ARCH__
  std::uint64_t value = 0;
  if constexpr (order == acquire) {
    asm volatile("ld.acquire.sys.b64 %0, [%1];" : "=l"(value) : "l"(address) : "memory");
  } else {
    asm volatile("ld.relaxed.sys.b64 %0, [%1];" : "=l"(value) : "l"(address) : "memory");
  }
  return value;
#else
  return load(address);
#endif
}

template <Order order = relaxed>
SIMT_FN void store_to_host(std::uint64_t* address, std::uint64_t value) {
  static_assert(order == relaxed || order == release);
#ifdef __CUDA_ARCH__
  if constexpr (order == release) {
    asm volatile("st.release.sys.b64 [%0], %1;" : : "l"(address), "l"(value) : "memory");
  } else {
    asm volatile("st.relaxed.sys.b64 [%0], %1;" : : "l"(address), "l"(value) : "memory");
  }
#else
  store(address, value);
#endif
}

}  // namespace gpumalloc::simt
