#pragma once

#include <concepts>
#include <vector>

#include "bench/adapter/adapted.hpp"
#include "bench/adapter/requirements.hpp"
#include "bench/binding.hpp"

namespace gpumalloc::bench::adapter {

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

/// What the generated unit does with a header's adapters. This form is left with faulty ones, and
/// binds no kernels, so that the requirement's message is the only error.
template <class List, bool sound = check_adapters<List, false>()>
struct Unit {
  template <class... Lists>
  static void add(std::vector<Backend>& /*backends*/, bool /*in_default_set*/) {
    check_adapters<List, true>();
  }
};

template <class... Types>
struct Unit<Adapters<Types...>, true> {
  /// `Lists` are as for `make_backend`.
  template <class... Lists>
  static void add(std::vector<Backend>& backends, bool in_default_set) {
    (add_one<Adapted<Types>, Lists...>(backends, in_default_set), ...);
  }

 private:
  template <class A, class... Lists>
  static void add_one(std::vector<Backend>& backends, bool in_default_set) {
    using Owner = typename KernelOwner<A, Adapted<Types>...>::Type;
    backends.push_back(make_backend<Owner, Lists...>(in_default_set));
    backends.back().info = A::info;
    backends.back().make_heap = &make_heap<A>;
  }
};

}  // namespace gpumalloc::bench::adapter
