#pragma once

#include <cstdint>
#include <cstdlib>
#include <string>

namespace gpumalloc::test {

/// How hard to test: the environment variable if it is set, else a quick default.
inline std::uint64_t effort(const char* variable, std::uint64_t quick) {
  const char* text = std::getenv(variable);
  return text != nullptr ? std::stoull(text) : quick;
}

}  // namespace gpumalloc::test
