#pragma once

#include <cstddef>
#include <cstdint>

#include "allocators/info.hpp"
#include "simt/atomic.hpp"

namespace gpumalloc::bench::adapter {

/// Keeps from an outside handle the calls that it never promised to take. Idle lanes ask for size 0
/// and free null, which most allocators would serve, or crash on. Deriving keeps the handle's
/// optional parts.
template <class H, std::size_t largest_request>
struct Guarded : H {
  explicit Guarded(const H& handle) : H(handle) {}

  SIMT_FN void* malloc(std::size_t size) {
    if (size == 0) return nullptr;
    if constexpr (largest_request != unlimited) {
      if (size > largest_request) return nullptr;
    }
    return H::malloc(size);
  }

  SIMT_FN void free(void* block) {
    if (block != nullptr) H::free(block);
  }
};

/// Counts the requests that go to the built-in heap, for an adapter that does not. One atomic is
/// nothing beside what that heap takes.
template <class H, std::size_t builtin_heap_above>
struct CountingFallbacks : H {
  CountingFallbacks(const H& handle, std::uint64_t* counter) : H(handle), counter_(counter) {}

  SIMT_FN void* malloc(std::size_t size) {
    if (size > builtin_heap_above) simt::fetch_add(counter_, 1);
    return H::malloc(size);
  }

 private:
  std::uint64_t* counter_;
};

}  // namespace gpumalloc::bench::adapter
