#pragma once

#include <cstdio>
#include <exception>

namespace gpumalloc::simt {

/// For destructors: prints what `step` throws, unless another error is already on its way.
template <class Step>
void quietly(const Step& step) noexcept {
  try {
    step();
  } catch (const std::exception& error) {
    if (std::uncaught_exceptions() == 0) std::fprintf(stderr, "gpumalloc: %s\n", error.what());
  }
}

}  // namespace gpumalloc::simt
