#pragma once

#include <cstddef>
#include <cstring>
#include <exception>
#include <span>
#include <string_view>
#include <type_traits>

#include "allocators/adapter.hpp"
#include "bench/adapter/requirements.hpp"
#include "preload/allocators/fitness.hpp"
#include "simt/memory.hpp"

namespace gpumalloc::preload {

/// An allocator as the library sees it. Adapters' come from other shared objects, each with a C++
/// runtime of its own, so nothing here owns memory or throws.
struct Offer {
  AllocatorInfo info;
  std::string_view why_unfit;
  std::string_view fatbin;  ///< With the PTX of its entry points,
  std::size_t index = 0;    ///< whose names have this number.
  /// Makes a heap in the current context, and writes its handle. Returns null, or what went wrong.
  const char* (*make)(simt::Memory&, std::size_t bytes, State&) noexcept = nullptr;
};

/// The type of `gpumalloc_adapter_offers`, the one symbol of an adapter's shared object.
using ListOffers = void (*)(std::span<const Offer>* offers);

/// The heap is never destroyed: its memory goes with the context.
template <class A>
const char* make_heap(simt::Memory& memory, std::size_t bytes, State& state) noexcept try {
  A* heap = bench::adapter::construct<A>(memory, {.bytes = bytes}).release();
  const auto handle = heap->handle();
  std::memcpy(state.handle, &handle, sizeof handle);
  return nullptr;
} catch (const std::exception& error) {
  return ::strdup(error.what());
} catch (...) {
  return "it threw something that is not a std::exception";
}

template <class... Types>
std::span<const Offer> offers_of(Adapters<Types...> /*list*/, std::string_view fatbin) {
  std::size_t index = 0;
  const auto offer = [&]<class A>(std::type_identity<A>) {
    Offer made{A::info, why_unfit<A>(), fatbin, index++};
    if constexpr (is_fit<A>) made.make = &make_heap<A>;
    return made;
  };
  static const Offer offers[]{offer(std::type_identity<Types>())...};
  return offers;
}

}  // namespace gpumalloc::preload

/// Defines `embedded_fatbin()`, the contents of a file.
#define GPUMALLOC_EMBED_FATBIN(path)                                                    \
  asm(".pushsection .rodata\n.balign 8\ngpumalloc_fatbin_start:\n.incbin \"" path       \
      "\"\ngpumalloc_fatbin_end:\n.popsection");                                        \
  extern "C" __attribute__((visibility("hidden"))) const char gpumalloc_fatbin_start[], \
      gpumalloc_fatbin_end[];                                                           \
  inline std::string_view embedded_fatbin() {                                           \
    return {gpumalloc_fatbin_start, gpumalloc_fatbin_end};                              \
  }
