#pragma once

#include <cstdint>
#include <type_traits>

#include "simt/order.hpp"

// Atomics that name their state space. CCCL's take generic addresses, and for those the GPU
// waits for each 64-bit atomic's reply and never makes one without a reply, which costs an
// allocator whole trips to L2.
namespace gpumalloc::simt::ptx {

template <class T>
using Word = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;

// clang-format off
#define SIMT_BY_WIDTH(emit, qualifiers)                                                  \
  if constexpr (sizeof(W) == 8) { emit(qualifiers, "64", "l"); } else { emit(qualifiers, "32", "r"); }

// For a pointer from a kernel's arguments or its shared struct, this is settled at compile time.
#define SIMT_BY_SPACE(emit, order)                                                       \
  if (__isShared(address)) {                                                             \
    const auto at = __cvta_generic_to_shared(address);                                   \
    SIMT_BY_WIDTH(emit, order ".cta.shared")                                             \
  } else {                                                                               \
    const auto at = __cvta_generic_to_global(address);                                   \
    SIMT_BY_WIDTH(emit, order ".gpu.global")                                             \
  }

#define SIMT_BY_ORDER(emit)                                                              \
  static_assert(order != seq_cst);                                                       \
  if constexpr (order == relaxed) { SIMT_BY_SPACE(emit, ".relaxed") }                    \
  if constexpr (order == acquire) { SIMT_BY_SPACE(emit, ".acquire") }                    \
  if constexpr (order == release) { SIMT_BY_SPACE(emit, ".release") }                    \
  if constexpr (order == acq_rel) { SIMT_BY_SPACE(emit, ".acq_rel") }

#define SIMT_ATOM(operation, qualifiers, bits, reg)                                      \
  asm volatile("atom" qualifiers operation bits " %0, [%1], %2;"                         \
               : "=" reg(old) : "l"(at), reg(value) : "memory")
#define SIMT_ADD(...) SIMT_ATOM(".add.u", __VA_ARGS__)
#define SIMT_AND(...) SIMT_ATOM(".and.b", __VA_ARGS__)
#define SIMT_OR(...) SIMT_ATOM(".or.b", __VA_ARGS__)
#define SIMT_MIN(...) SIMT_ATOM(".min.u", __VA_ARGS__)
#define SIMT_MAX(...) SIMT_ATOM(".max.u", __VA_ARGS__)
#define SIMT_EXCHANGE(...) SIMT_ATOM(".exch.b", __VA_ARGS__)
#define SIMT_CAS(qualifiers, bits, reg)                                                  \
  asm volatile("atom" qualifiers ".cas.b" bits " %0, [%1], %2, %3;"                      \
               : "=" reg(old) : "l"(at), reg(expected), reg(value) : "memory")
#define SIMT_RED(operation, qualifiers, bits, reg)                                       \
  asm volatile("red" qualifiers operation bits " [%0], %1;" : : "l"(at), reg(value) : "memory")
#define SIMT_RED_ADD(...) SIMT_RED(".add.u", __VA_ARGS__)
#define SIMT_RED_AND(...) SIMT_RED(".and.b", __VA_ARGS__)
#define SIMT_RED_XOR(...) SIMT_RED(".xor.b", __VA_ARGS__)
#define SIMT_RED_MIN(...) SIMT_RED(".min.u", __VA_ARGS__)
#define SIMT_RED_MAX(...) SIMT_RED(".max.u", __VA_ARGS__)
#define SIMT_LOAD(qualifiers, bits, reg)                                                 \
  asm volatile("ld" qualifiers ".b" bits " %0, [%1];" : "=" reg(old) : "l"(at) : "memory")
#define SIMT_STORE(qualifiers, bits, reg)                                                \
  asm volatile("st" qualifiers ".b" bits " [%0], %1;" : : "l"(at), reg(value) : "memory")

#define SIMT_OPERATION(name, emit)                                                       \
  template <Order order, class T, class W = Word<T>>                                     \
  __device__ __forceinline__ T name(const T* address, [[maybe_unused]] T operand = {},   \
                                    [[maybe_unused]] T compared = {}) {                  \
    static_assert(sizeof(T) == sizeof(W));                                               \
    [[maybe_unused]] const auto value = (W)operand;                                      \
    [[maybe_unused]] const auto expected = (W)compared;                                  \
    W old = 0;                                                                           \
    SIMT_BY_ORDER(emit)                                                                  \
    return (T)old;                                                                       \
  }
// clang-format on

SIMT_OPERATION(load, SIMT_LOAD)
SIMT_OPERATION(store, SIMT_STORE)
SIMT_OPERATION(exchange, SIMT_EXCHANGE)
SIMT_OPERATION(compare_and_swap, SIMT_CAS)
SIMT_OPERATION(fetch_add, SIMT_ADD)
SIMT_OPERATION(fetch_and, SIMT_AND)
SIMT_OPERATION(fetch_or, SIMT_OR)
SIMT_OPERATION(fetch_min, SIMT_MIN)
SIMT_OPERATION(fetch_max, SIMT_MAX)
SIMT_OPERATION(reduce_add, SIMT_RED_ADD)
SIMT_OPERATION(reduce_and, SIMT_RED_AND)
SIMT_OPERATION(reduce_xor, SIMT_RED_XOR)
SIMT_OPERATION(reduce_min, SIMT_RED_MIN)
SIMT_OPERATION(reduce_max, SIMT_RED_MAX)

#undef SIMT_OPERATION
#undef SIMT_STORE
#undef SIMT_LOAD
#undef SIMT_RED_MAX
#undef SIMT_RED_MIN
#undef SIMT_RED_XOR
#undef SIMT_RED_AND
#undef SIMT_RED_ADD
#undef SIMT_RED
#undef SIMT_CAS
#undef SIMT_EXCHANGE
#undef SIMT_MAX
#undef SIMT_MIN
#undef SIMT_OR
#undef SIMT_AND
#undef SIMT_ADD
#undef SIMT_ATOM
#undef SIMT_BY_ORDER
#undef SIMT_BY_SPACE
#undef SIMT_BY_WIDTH

template <Order order>
__device__ __forceinline__ void fence() {
  // Where one half of a fence can be had alone, an acquire needs no trip to L2.
  constexpr bool has_halves = __CUDA_ARCH__ >= 900 && __CUDACC_VER_MAJOR__ >= 13;
  if constexpr (order == seq_cst) {
    asm volatile("fence.sc.gpu;" ::: "memory");
  } else if constexpr (order == acquire && has_halves) {
    asm volatile("fence.acquire.gpu;" ::: "memory");
  } else if constexpr (order == release && has_halves) {
    asm volatile("fence.release.gpu;" ::: "memory");
  } else {
    asm volatile("fence.acq_rel.gpu;" ::: "memory");
  }
}

}  // namespace gpumalloc::simt::ptx
