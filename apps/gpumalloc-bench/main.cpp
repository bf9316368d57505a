#include <string>
#include <vector>

#include "apps/gpumalloc-bench/driver.hpp"
#include "bench/registry.hpp"

int main(int argc, char** argv) {
  const std::vector<std::string> arguments(argv, argv + argc);
  return gpumalloc::driver::drive(gpumalloc::bench::registry(), arguments);
}
