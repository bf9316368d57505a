#pragma once

#include <cstdint>
#include <type_traits>

#include "simt/function.hpp"

// Integer helpers for kernels, where the standard library's cannot be called.
namespace gpumalloc::simt {

/// For a parameter that follows the type of another, which must be unsigned.
template <class T>
using Unsigned = std::enable_if_t<std::is_unsigned_v<T>, T>;

template <class T>
SIMT_FN constexpr T min(T a, T b) {
  return b < a ? b : a;
}

template <class T>
SIMT_FN constexpr T max(T a, T b) {
  return a < b ? b : a;
}

template <class T>
SIMT_FN constexpr T divide_up(T value, Unsigned<T> divisor) {
  return (value + divisor - 1) / divisor;
}

template <class T>
SIMT_FN constexpr T round_up(T value, Unsigned<T> step) {
  return divide_up(value, step) * step;
}

/// The lowest `count` bits, for a count from 0 to 32.
SIMT_FN constexpr std::uint32_t low_bits(unsigned count) {
  return count >= 32 ? ~0U : (1U << count) - 1;
}

SIMT_FN unsigned count_bits(std::uint32_t bits) {
#ifdef __CUDA_ARCH__
  return __popc(bits);
#else
  return static_cast<unsigned>(__builtin_popcount(bits));
#endif
}

/// `bits` must not be zero.
SIMT_FN unsigned lowest_bit(std::uint32_t bits) {
#ifdef __CUDA_ARCH__
  return __ffs(static_cast<int>(bits)) - 1;
#else
  return static_cast<unsigned>(__builtin_ctz(bits));
#endif
}

/// `bits` must not be zero.
template <class T>
SIMT_FN unsigned highest_bit(T bits) {
  static_assert(std::is_unsigned_v<T>);
#ifdef __CUDA_ARCH__
  unsigned bit = 0;
  if constexpr (sizeof(T) == 8) {
    asm("bfind.u64 %0, %1;" : "=r"(bit) : "l"(bits));
  } else {
    asm("bfind.u32 %0, %1;" : "=r"(bit) : "r"(bits));
  }
  return bit;
#else
  return 63 - static_cast<unsigned>(__builtin_clzll(bits));
#endif
}

/// Clears and returns the lowest set bit from `start` up, or failing that the lowest of all.
SIMT_FN unsigned pop_bit(std::uint32_t& bits, unsigned start) {
  const std::uint32_t upper = bits >> start << start;
  const unsigned bit = lowest_bit(upper != 0 ? upper : bits);
  bits ^= 1U << bit;
  return bit;
}

/// The place of the set bit that has `rank` others below it. There must be one.
SIMT_FN unsigned nth_bit(std::uint32_t bits, unsigned rank) {
  SIMT_ROLLED
  for (; rank > 0; --rank) bits &= bits - 1;
  return lowest_bit(bits);
}

/// Division in a quarter of the instructions. Exact for a dividend of at most 2^16, and above that
/// now and then a little off.
SIMT_FN std::uint32_t divide_small(std::uint32_t dividend, std::uint32_t divisor) {
#ifdef __CUDA_ARCH__
  // The half keeps the true quotient 2^-18 of itself from an integer; the error is under 2^-21.
  float reciprocal = 0;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(reciprocal) : "f"(static_cast<float>(divisor)));
  return static_cast<std::uint32_t>((static_cast<float>(dividend) + 0.5F) * reciprocal);
#else
  return dividend / divisor;
#endif
}

/// Hides a value from the optimiser. What is derived from it is then worked out where it is used,
/// and not kept in registers all through a rare loop, at the expense of the common path.
SIMT_FN std::uint32_t opaque(std::uint32_t value) {
#ifdef __CUDA_ARCH__
  asm volatile("" : "+r"(value));
#endif
  return value;
}

/// Keeps an object in local memory across calls, and not in registers. A kernel gets the registers
/// of its deepest chain of calls, however rarely that is taken.
template <class T>
SIMT_FN void keep_in_memory([[maybe_unused]] T& object) {
#ifdef __CUDA_ARCH__
  asm volatile("" : : "l"(&object) : "memory");
#endif
}

/// floor(a × b ÷ 2^32): scales a hash to a range.
SIMT_FN std::uint32_t multiply_high(std::uint32_t a, std::uint32_t b) {
  return static_cast<std::uint32_t>(std::uint64_t{a} * b >> 32);
}

/// A bijection in which every input bit reaches every output bit.
SIMT_FN constexpr std::uint32_t scramble(std::uint32_t value) {
  value = (value ^ value >> 16) * 0x85ebca6bU;
  value = (value ^ value >> 13) * 0xc2b2ae35U;
  return value ^ value >> 16;
}

}  // namespace gpumalloc::simt
