// on-gpu COMMAND...: runs a test that needs a GPU, or tells CTest to skip it.
#include <unistd.h>

#include <cstdio>
#include <exception>

#include "tests/support/gpu.hpp"

int main(int /*argc*/, char** argv) try {
  constexpr int skipped = 77;
  if (const auto reason = gpumalloc::testing::reason_to_skip_gpu()) {
    std::puts(reason->c_str());
    return skipped;
  }
  ::execv(argv[1], argv + 1);
  std::perror(argv[1]);
  return 1;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
