#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <memory>
#include <string_view>
#include <type_traits>
#include <utility>

#include "allocators/adapter.hpp"
#include "allocators/concepts.hpp"
#include "bench/heap.hpp"

// What an adapter must have, part by part, so that the compiler's error names the missing one.
namespace gpumalloc::bench::adapter {

template <class A>
concept HasInfo = std::same_as<decltype(A::info), const AllocatorInfo> &&
                  requires { typename std::bool_constant<A::info.name.empty()>; };

template <class A>
concept TakesMemory = std::constructible_from<A, simt::Memory&, const HeapConfig&>;

template <class A>
concept TakesConfig = std::constructible_from<A, const HeapConfig&>;

/// By the constructor that is told the most.
template <class A>
std::unique_ptr<A> construct(simt::Memory& memory, const HeapConfig& config) {
  if constexpr (TakesMemory<A>) {
    return std::make_unique<A>(memory, config);
  } else if constexpr (TakesConfig<A>) {
    return std::make_unique<A>(config);
  } else {
    return std::make_unique<A>(config.bytes);
  }
}

template <class A>
using HandleOf = std::remove_cvref_t<decltype(std::declval<A&>().handle())>;

/// Whether a list on the command line can name it, and a file name can hold it.
constexpr bool is_selectable(std::string_view name) {
  const auto is_alphanumeric = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
  };
  return !name.empty() && is_alphanumeric(name.front()) && std::ranges::all_of(name, [&](char c) {
    return is_alphanumeric(c) || c == '-' || c == '_' || c == '.' || c == '+';
  });
}

// Each check says whether its requirements are met, and with `report` it also asserts them. One
// that has failed an assertion has no value, and asking for it would bury the message under others.
#define GPUMALLOC_REQUIRE(message, ...)                                   \
  static_assert(!report || (__VA_ARGS__), "gpumalloc adapter: " message); \
  met = met && (__VA_ARGS__)

template <class A, bool report>
constexpr bool check_info() {
  bool met = true;
  GPUMALLOC_REQUIRE("it needs a public static constexpr gpumalloc::AllocatorInfo info", HasInfo<A>);
  if constexpr (HasInfo<A>) {
    GPUMALLOC_REQUIRE(
        "info.name must start with a letter or a digit, and hold only those and - _ . +",
        is_selectable(A::info.name));
    GPUMALLOC_REQUIRE("info.is_floor would turn the checks off, and must be false",
                      !A::info.is_floor);
    GPUMALLOC_REQUIRE(
        "it needs void reset(), since info.reuses_memory is false",
        A::info.reuses_memory || requires(A& a) { a.reset(); });
  }
  return met;
}

template <class H, bool report>
constexpr bool check_handle() {
  bool met = true;
  constexpr bool is_struct = std::is_class_v<H> && !std::is_final_v<H>;
  GPUMALLOC_REQUIRE("handle() must return a struct that is not final; put a pointer inside one",
                    is_struct);
  if constexpr (is_struct) {
    constexpr bool has_malloc = requires(H handle, std::size_t size) {
      { handle.malloc(size) } -> std::convertible_to<void*>;
    };
    constexpr bool has_free = requires(H handle, void* block) { handle.free(block); };
    constexpr bool has_a_hook = requires { &H::enter; } || requires { &H::checkpoint; };
    GPUMALLOC_REQUIRE("the handle must be trivially copyable, since kernels take it by value",
                      std::is_trivially_copyable_v<H> && std::is_copy_constructible_v<H>);
    GPUMALLOC_REQUIRE("the handle needs a public __device__ void* malloc(std::size_t)", has_malloc);
    GPUMALLOC_REQUIRE("the handle needs a public __device__ void free(void*)", has_free);
    GPUMALLOC_REQUIRE(
        "a handle with block hooks needs all of Shared, enter(Shared&), checkpoint() and leave()",
        !has_a_hook || HasBlockHooks<H>);
  }
  return met;
}

/// An optional part of the wrong form would otherwise be passed over in silence.
template <class A, bool report>
constexpr bool check_optional_parts() {
  bool met = true;
  GPUMALLOC_REQUIRE(
      "address_ranges() must take nothing and return gpumalloc::AddressRanges",
      HasRanges<A> || !requires { &A::address_ranges; });
  GPUMALLOC_REQUIRE(
      "footprint_bytes() must take nothing and return std::size_t",
      HasFootprint<A> || !requires { &A::footprint_bytes; });
  GPUMALLOC_REQUIRE(
      "metadata_bytes() must take nothing and return std::size_t",
      HasMetadata<A> || !requires { &A::metadata_bytes; });
  GPUMALLOC_REQUIRE(
      "class_edges() must take nothing and return std::vector<std::size_t>",
      HasClassEdges<A> || !requires { &A::class_edges; });
  GPUMALLOC_REQUIRE(
      "fallback_requests() must take nothing and return std::uint64_t",
      CountsFallbacks<A> || !requires { &A::fallback_requests; });
  return met;
}

template <class A, bool report>
constexpr bool check_adapter() {
  bool met = check_info<A, report>() && check_optional_parts<A, report>();
  constexpr bool has_handle = requires(A& a) { a.handle(); };
  GPUMALLOC_REQUIRE(
      "it needs a public constructor that takes the heap's size as std::size_t, or a "
      "gpumalloc::HeapConfig",
      TakesMemory<A> || TakesConfig<A> || std::constructible_from<A, std::size_t>);
  GPUMALLOC_REQUIRE("it needs a public handle() that returns what kernels call", has_handle);
  if constexpr (has_handle) met = met && check_handle<HandleOf<A>, report>();
  return met;
}

/// `List` is void if the header named no adapters.
template <class List, bool report>
constexpr bool check_adapters() {
  bool met = true;
  constexpr bool named = !std::is_void_v<List> && !std::is_same_v<List, Adapters<>>;
  GPUMALLOC_REQUIRE(
      "the header must name its adapters, outside any namespace: GPUMALLOC_ADAPTERS(Mine, Other);",
      named);
  if constexpr (named) {
    met = []<class... Types>(Adapters<Types...>) {
      return (check_adapter<Types, report>() && ...);
    }(List{});
  }
  return met;
}

#undef GPUMALLOC_REQUIRE

}  // namespace gpumalloc::bench::adapter

// A qualified name finds this only if GPUMALLOC_ADAPTERS has not declared its own.
namespace gpumalloc::bench::adapter::unnamed {
using GpumallocAdapters = void;
}  // namespace gpumalloc::bench::adapter::unnamed
using namespace gpumalloc::bench::adapter::unnamed;
