// Run during a build with outside allocators, whose names only the compiler has seen.
#include <sysexits.h>

#include <cstdio>
#include <exception>

#include "bench/registry.hpp"

int main() {
  try {
    gpumalloc::bench::registry();
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    return EX_DATAERR;
  }
}
