#pragma once

#include <initializer_list>
#include <random>

namespace gpumalloc::test {

/// Chooses by remainders and not by a distribution, so that a seed means the same everywhere.
struct Random : std::mt19937_64 {
  using std::mt19937_64::mt19937_64;

  template <class Items>
  const auto& pick(const Items& items) {
    return items.begin()[(*this)() % items.size()];
  }

  unsigned one_of(std::initializer_list<unsigned> choices) { return pick(choices); }
};

}  // namespace gpumalloc::test
