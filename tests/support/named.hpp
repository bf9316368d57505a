#pragma once

#include <algorithm>
#include <stdexcept>
#include <string>
#include <string_view>

#include "bench/registry.hpp"

namespace gpumalloc::test {

template <class Items, class Name>
const auto& named(const Items& items, std::string_view name, Name name_of) {
  const auto found = std::ranges::find(items, name, name_of);
  if (found == items.end()) throw std::out_of_range("this build has no " + std::string(name));
  return *found;
}

inline const bench::Backend& backend_named(std::string_view name) {
  return named(bench::registry().backends, name,
               [](const bench::Backend& backend) { return backend.info.name; });
}

}  // namespace gpumalloc::test
