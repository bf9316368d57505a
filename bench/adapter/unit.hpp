#pragma once

#include <vector>

#include "bench/adapter/adapted.hpp"
#include "bench/adapter/requirements.hpp"
#include "bench/binding.hpp"

namespace gpumalloc::bench::adapter {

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
struct Unit<Adapters<Types...>, true> : Backends<Adapted<Types>...> {};

}  // namespace gpumalloc::bench::adapter
