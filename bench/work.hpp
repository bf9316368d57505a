#pragma once

#include <cstdint>

#include "simt/function.hpp"

// What an application does besides allocating, for a future to hide behind.
namespace gpumalloc::bench {

SIMT_FN std::uint32_t work(std::uint32_t value, std::uint32_t steps) {
  // Squaring, because a compiler can fold a chain of multiplications by a constant.
  for (std::uint32_t step = 0; step < steps; ++step) value = value * value + steps;
  return value;
}

}  // namespace gpumalloc::bench
