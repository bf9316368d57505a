#pragma once

#include <cstddef>
#include <cstdint>
#include <tuple>
#include <type_traits>
#include <utility>

#include "simt/device.hpp"
#include "simt/thread.hpp"

// A kernel is a functor type with `static SIMT_FN void run(Args...)`. If it declares a `Shared`
// struct, `run` first takes a reference to one, which the block's threads share, uninitialised.
namespace gpumalloc::simt {

template <class Functor>
concept UsesShared = requires { typename Functor::Shared; };

/// A functor may declare its `role`, which becomes its kernel's name in a profiler's timeline.
enum class Role : std::uint8_t { other, application, manager, collector, fused };

template <class Functor>
constexpr Role role_of() {
  if constexpr (requires { Functor::role; }) return Functor::role;
  return Role::other;
}

#ifdef __CUDACC__
// One rule for every kernel: it may have 64 registers, with which any block can be launched.
// Without the 1, the compiler may spill to make room for a second block, and does so for some code
// only.
#define SIMT_DEFINE_KERNEL(name)                                                       \
  template <class Functor, class... Args>                                              \
  __global__ void __launch_bounds__(simt::largest_block, 1) name(const Args... args) { \
    if constexpr (simt::UsesShared<Functor>) {                                         \
      __shared__ typename Functor::Shared shared;                                      \
      Functor::run(shared, args...);                                                   \
    } else {                                                                           \
      Functor::run(args...);                                                           \
    }                                                                                  \
  }

SIMT_DEFINE_KERNEL(kernel)
SIMT_DEFINE_KERNEL(application)
SIMT_DEFINE_KERNEL(manager)
SIMT_DEFINE_KERNEL(collector)
SIMT_DEFINE_KERNEL(fused)
#undef SIMT_DEFINE_KERNEL

template <class Functor, class... Args>
const void* entry_of() {
  constexpr Role role = role_of<Functor>();
  if constexpr (role == Role::application) {
    return reinterpret_cast<const void*>(&application<Functor, Args...>);
  } else if constexpr (role == Role::manager) {
    return reinterpret_cast<const void*>(&manager<Functor, Args...>);
  } else if constexpr (role == Role::collector) {
    return reinterpret_cast<const void*>(&collector<Functor, Args...>);
  } else if constexpr (role == Role::fused) {
    return reinterpret_cast<const void*>(&fused<Functor, Args...>);
  } else {
    return reinterpret_cast<const void*>(&kernel<Functor, Args...>);
  }
}
#endif

namespace detail {

template <class Functor, class... Args>
struct CpuBody {
  std::tuple<Args...> copies;

  static Kernel::CpuBody bind(Arguments arguments) {
    auto next = arguments.begin();
    // Braces evaluate from left to right.
    return CpuBody{std::tuple<Args...>{*static_cast<const Args*>(*next++)...}};
  }

  void operator()(void* shared) const { run(shared, std::index_sequence_for<Args...>{}); }

  template <std::size_t... index>
  void run([[maybe_unused]] void* shared, std::index_sequence<index...> /*indices*/) const {
    if constexpr (UsesShared<Functor>) {
      Functor::run(*static_cast<typename Functor::Shared*>(shared), std::get<index>(copies)...);
    } else {
      Functor::run(std::get<index>(copies)...);
    }
  }
};

}  // namespace detail

/// A kernel for the GPU alone, whose functor need not compile for the host. It has an entry only
/// in a unit that nvcc compiles.
template <class Functor, class... Args>
Kernel make_gpu_kernel() {
  static_assert((std::is_trivially_copyable_v<Args> && ...));
  Kernel made;
#ifdef __CUDACC__
  made.gpu_entry = entry_of<Functor, Args...>();
#endif
  return made;
}

/// A kernel for both executors.
template <class Functor, class... Args>
Kernel make_kernel() {
  Kernel made = make_gpu_kernel<Functor, Args...>();
  made.bind_cpu = &detail::CpuBody<Functor, Args...>::bind;
  if constexpr (UsesShared<Functor>) made.shared_bytes = sizeof(typename Functor::Shared);
  return made;
}

/// Enough blocks for `threads` threads.
inline Shape cover(std::uint64_t threads, Extent block = {256}) {
  return {{static_cast<unsigned>(divide_up(max<std::uint64_t>(threads, 1), block.count()))}, block};
}

/// For a kernel that strides over its items: a full GPU, or on the CPU a single fiber.
inline Shape striding_shape(const DeviceInfo& device) {
  return device.executor == Executor::gpu ? Shape{{8 * device.sms}, {256}} : Shape{};
}

}  // namespace gpumalloc::simt
