#pragma once

#include <concepts>
#include <memory>

#include "bench/backend_names.hpp"
#include "bench/binding.hpp"
#include "bench/outside/adapted.hpp"
#include "bench/outside/requirements.hpp"
#include "bench/registry.hpp"

namespace gpumalloc::bench::outside {

/// Whether the kernels of the allocator `Other` are all that `A` needs.
template <class Other, class A>
concept Serves = std::same_as<typename HeapOf<Other>::Handle, typename HeapOf<A>::Handle> &&
                 (Other::info.runs_on_cpu || !A::info.runs_on_cpu) &&
                 (Other::info.needs_untimed_round || !A::info.needs_untimed_round);

/// Adapters that differ only on the host share the first one's kernels, which are slow to compile.
template <class A, class Candidate, class... Rest>
struct KernelOwner : KernelOwner<A, Rest...> {};

template <class A, class Candidate, class... Rest>
  requires Serves<Candidate, A>
struct KernelOwner<A, Candidate, Rest...> {
  using Type = Candidate;
};

template <class A, class Owner, class... Lists>
Backend make_backend_with_kernels_of(bool in_default_set) {
  Backend backend = make_backend<Owner, Lists...>(in_default_set);
  backend.info = A::info;
  backend.make_heap = [](simt::Memory& memory, const HeapConfig& config) -> std::unique_ptr<Heap> {
    return std::make_unique<HeapOf<A>>(memory, config);
  };
  return backend;
}

/// What the generated unit does with a header's adapters. This form is left with faulty ones, and
/// binds no kernels, so that the requirement's message is the only error.
template <class List, bool sound = check_adapters<List, false>()>
struct Unit {
  static constexpr char names = 0;

  template <class... Lists>
  static void add(Registry& /*registry*/, bool /*in_default_set*/) {
    check_adapters<List, true>();
  }
};

template <class... Types>
struct Unit<Adapters<Types...>, true> {
  static constexpr auto names = backend_names<Types...>();

  /// `Lists` are as for `make_backend`.
  template <class... Lists>
  static void add(Registry& registry, bool in_default_set) {
    (add_one<Adapted<Types>, Lists...>(registry, in_default_set), ...);
  }

 private:
  template <class A, class... Lists>
  static void add_one(Registry& registry, bool in_default_set) {
    using Owner = typename KernelOwner<A, Adapted<Types>...>::Type;
    registry.backends.push_back(make_backend_with_kernels_of<A, Owner, Lists...>(in_default_set));
  }
};

}  // namespace gpumalloc::bench::outside
