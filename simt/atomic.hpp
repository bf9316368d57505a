#pragma once

#include <cstdint>
#include <type_traits>

#include "simt/bits.hpp"
#include "simt/cpu/runtime.hpp"
#include "simt/function.hpp"
#include "simt/order.hpp"

#ifdef __CUDA_ARCH__
#include "simt/gpu/ptx.cuh"
#endif

// Atomics on 4 or 8 bytes of device or shared memory, relaxed unless an order is named. The CPU
// executor is sequentially consistent, and may switch threads before each of them.
namespace gpumalloc::simt {

/// For a parameter whose type follows from the address alone.
template <class T>
using Operand = std::remove_cv_t<T>;

namespace detail {

template <class T>
T read(const T* address, Order order) {
  if (cpu::tracks_order) cpu::note_read(static_cast<const void*>(address), order);
  return *address;
}

template <class T>
void write(T* address, T value, Order order, bool modifies) {
  if (cpu::tracks_order) cpu::note_write(static_cast<const void*>(address), order, modifies);
  const bool changes = *address != value;
  *address = value;
  if (changes) cpu::changed(static_cast<const void*>(address));
}

template <Order order, class T, class Change>
T update(T* address, Change change) {
  cpu::maybe_switch();
  const T old = read(address, order);
  write(address, static_cast<T>(change(old)), order, /*modifies=*/true);
  return old;
}

template <class T, class Change>
void reduce(T* address, Change change) {
  cpu::maybe_switch();
  write(address, static_cast<T>(change(*address)), relaxed, /*modifies=*/true);
}

}  // namespace detail

template <Order order = relaxed, class T>
SIMT_FN T load(const T* address) {
#ifdef __CUDA_ARCH__
  return ptx::load<order>(address);
#else
  cpu::maybe_switch();
  return detail::read(address, order);
#endif
}

template <Order order = relaxed, class T>
SIMT_FN void store(T* address, Operand<T> value) {
#ifdef __CUDA_ARCH__
  ptx::store<order>(address, value);
#else
  cpu::maybe_switch();
  detail::write(address, value, order, /*modifies=*/false);
#endif
}

template <Order order = relaxed, class T>
SIMT_FN T exchange(T* address, Operand<T> value) {
#ifdef __CUDA_ARCH__
  return ptx::exchange<order>(address, value);
#else
  return detail::update<order>(address, [=](T) { return value; });
#endif
}

/// Returns the old value, which equals `expected` if `desired` was stored.
template <Order order = relaxed, class T>
SIMT_FN T compare_and_swap(T* address, Operand<T> expected, Operand<T> desired) {
#ifdef __CUDA_ARCH__
  return ptx::compare_and_swap<order>(address, desired, expected);
#else
  cpu::maybe_switch();
  const T old = detail::read(address, order);
  if (old == expected) detail::write(address, desired, order, /*modifies=*/true);
  return old;
#endif
}

template <Order order = relaxed, class T>
SIMT_FN T fetch_add(T* address, Operand<T> value) {
#ifdef __CUDA_ARCH__
  return ptx::fetch_add<order>(address, value);
#else
  return detail::update<order>(address, [=](T old) { return old + value; });
#endif
}

template <Order order = relaxed, class T>
SIMT_FN T fetch_sub(T* address, Operand<T> value) {
  return fetch_add<order>(address, T{0} - value);
}

template <Order order = relaxed, class T>
SIMT_FN T fetch_or(T* address, Operand<T> bits) {
#ifdef __CUDA_ARCH__
  return ptx::fetch_or<order>(address, bits);
#else
  return detail::update<order>(address, [=](T old) { return old | bits; });
#endif
}

template <Order order = relaxed, class T>
SIMT_FN T fetch_and(T* address, Operand<T> bits) {
#ifdef __CUDA_ARCH__
  return ptx::fetch_and<order>(address, bits);
#else
  return detail::update<order>(address, [=](T old) { return old & bits; });
#endif
}

// The next five ask for no reply, so a thread can end without waiting for one. No fence acquires
// through them.

SIMT_FN void clear_bits(std::uint32_t* address, std::uint32_t bits) {
#ifdef __CUDA_ARCH__
  ptx::reduce_and<relaxed>(address, ~bits);
#else
  detail::reduce(address, [=](std::uint32_t old) { return old & ~bits; });
#endif
}

SIMT_FN void flip_bits(std::uint32_t* address, std::uint32_t bits) {
#ifdef __CUDA_ARCH__
  ptx::reduce_xor<relaxed>(address, bits);
#else
  detail::reduce(address, [=](std::uint32_t old) { return old ^ bits; });
#endif
}

template <class T>
SIMT_FN void add_to(T* address, Operand<T> value) {
#ifdef __CUDA_ARCH__
  ptx::reduce_add<relaxed>(address, value);
#else
  detail::reduce(address, [=](T old) { return old + value; });
#endif
}

template <class T>
SIMT_FN void lower_to(T* address, Unsigned<T> value) {
#ifdef __CUDA_ARCH__
  ptx::reduce_min<relaxed>(address, value);
#else
  detail::reduce(address, [=](T old) { return min(old, value); });
#endif
}

template <class T>
SIMT_FN void raise_to(T* address, Unsigned<T> value) {
#ifdef __CUDA_ARCH__
  ptx::reduce_max<relaxed>(address, value);
#else
  detail::reduce(address, [=](T old) { return max(old, value); });
#endif
}

template <Order order = relaxed, class T>
SIMT_FN T fetch_min(T* address, Unsigned<T> value) {
#ifdef __CUDA_ARCH__
  return ptx::fetch_min<order>(address, value);
#else
  return detail::update<order>(address, [=](T old) { return value < old ? value : old; });
#endif
}

template <Order order = relaxed, class T>
SIMT_FN T fetch_max(T* address, Unsigned<T> value) {
#ifdef __CUDA_ARCH__
  return ptx::fetch_max<order>(address, value);
#else
  return detail::update<order>(address, [=](T old) { return old < value ? value : old; });
#endif
}

/// For an address that is not in shared memory. Saying so spares each atomic on it a test.
SIMT_FN void* device_pointer(std::uintptr_t address) {
#ifdef __CUDA_ARCH__
  return __cvta_global_to_generic(address);
#else
  return reinterpret_cast<void*>(address);
#endif
}

/// Starts to bring the address into the L2 cache. Only a hint: it reads nothing and cannot fault.
SIMT_FN void prefetch([[maybe_unused]] const void* address) {
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.L2 [%0];" : : "l"(address));
#endif
}

template <Order order>
SIMT_FN void fence() {
#ifdef __CUDA_ARCH__
  ptx::fence<order>();
#else
  if (cpu::tracks_order) cpu::note_fence(order);
#endif
}

}  // namespace gpumalloc::simt
