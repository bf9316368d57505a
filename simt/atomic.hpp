#pragma once

#include <cstdint>
#include <type_traits>

#ifdef __CUDACC__
#include <cuda/atomic>
#endif

#include "simt/cpu/runtime.hpp"
#include "simt/function.hpp"

// Atomics at device scope, relaxed unless an order is named. The CPU executor is sequentially
// consistent, and may switch threads before each of them.
namespace gpumalloc::simt {

enum Order : std::uint8_t { relaxed, acquire, release, acq_rel, seq_cst };

namespace detail {

#ifdef __CUDA_ARCH__
template <class T>
__device__ __forceinline__ auto atomic(const T* address) {
  // Without this CCCL guards every operation with a second version for local memory.
  __builtin_assume(!__isLocal(address));
  return cuda::atomic_ref<T, cuda::thread_scope_device>(*const_cast<T*>(address));
}

template <Order order>
inline constexpr cuda::memory_order native = order == relaxed   ? cuda::memory_order_relaxed
                                             : order == acquire ? cuda::memory_order_acquire
                                             : order == release ? cuda::memory_order_release
                                             : order == acq_rel ? cuda::memory_order_acq_rel
                                                                : cuda::memory_order_seq_cst;
#else
template <class T, class Change>
T update(T* address, Change change) {
  cpu::maybe_switch();
  const T old = *address;
  *address = change(old);
  if (*address != old) cpu::changed(static_cast<const void*>(address));
  return old;
}
#endif

}  // namespace detail

template <Order order = relaxed, class T>
SIMT_FN T load(const T* address) {
#ifdef __CUDA_ARCH__
  return detail::atomic(address).load(detail::native<order>);
#else
  cpu::maybe_switch();
  return *address;
#endif
}

template <Order order = relaxed, class T>
SIMT_FN void store(T* address, std::type_identity_t<T> value) {
#ifdef __CUDA_ARCH__
  detail::atomic(address).store(value, detail::native<order>);
#else
  detail::update(address, [=](T) { return value; });
#endif
}

template <Order order = relaxed, class T>
SIMT_FN T exchange(T* address, std::type_identity_t<T> value) {
#ifdef __CUDA_ARCH__
  return detail::atomic(address).exchange(value, detail::native<order>);
#else
  return detail::update(address, [=](T) { return value; });
#endif
}

/// Returns the old value, which equals `expected` if `desired` was stored.
template <Order order = relaxed, class T>
SIMT_FN T compare_and_swap(T* address, std::type_identity_t<T> expected,
                           std::type_identity_t<T> desired) {
#ifdef __CUDA_ARCH__
  detail::atomic(address).compare_exchange_strong(expected, desired, detail::native<order>);
  return expected;
#else
  return detail::update(address, [=](T old) { return old == expected ? desired : old; });
#endif
}

template <Order order = relaxed, class T>
SIMT_FN T fetch_add(T* address, std::type_identity_t<T> value) {
#ifdef __CUDA_ARCH__
  return detail::atomic(address).fetch_add(value, detail::native<order>);
#else
  return detail::update(address, [=](T old) { return old + value; });
#endif
}

template <Order order = relaxed, class T>
SIMT_FN T fetch_sub(T* address, std::type_identity_t<T> value) {
  return fetch_add<order>(address, T{0} - value);
}

template <Order order = relaxed, class T>
SIMT_FN T fetch_or(T* address, std::type_identity_t<T> bits) {
#ifdef __CUDA_ARCH__
  return detail::atomic(address).fetch_or(bits, detail::native<order>);
#else
  return detail::update(address, [=](T old) { return old | bits; });
#endif
}

template <Order order = relaxed, class T>
SIMT_FN T fetch_and(T* address, std::type_identity_t<T> bits) {
#ifdef __CUDA_ARCH__
  return detail::atomic(address).fetch_and(bits, detail::native<order>);
#else
  return detail::update(address, [=](T old) { return old & bits; });
#endif
}

template <Order order = relaxed, class T>
SIMT_FN T fetch_max(T* address, std::type_identity_t<T> value) {
#ifdef __CUDA_ARCH__
  return detail::atomic(address).fetch_max(value, detail::native<order>);
#else
  return detail::update(address, [=](T old) { return old < value ? value : old; });
#endif
}

template <Order order>
SIMT_FN void fence() {
#ifdef __CUDA_ARCH__
  cuda::atomic_thread_fence(detail::native<order>, cuda::thread_scope_device);
#endif
}

}  // namespace gpumalloc::simt
