#pragma once

#include "bench/backend_names.hpp"
#include "bench/binding.hpp"
#include "bench/outside/adapted.hpp"
#include "bench/outside/requirements.hpp"
#include "bench/registry.hpp"

namespace gpumalloc::bench::outside {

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
    (registry.backends.push_back(make_backend<Adapted<Types>, Lists...>(in_default_set)), ...);
  }
};

}  // namespace gpumalloc::bench::outside
