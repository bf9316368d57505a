#include "apps/gpumalloc-bench/support/build.hpp"

#include <cstdint>
#include <fstream>

#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {

std::string binary_hash() {
  std::ifstream file(own_executable, std::ios::binary);
  std::string buffer(std::size_t{1} << 16, '\0');
  std::uint64_t hash = 0xcbf29ce484222325;
  while (file) {
    file.read(buffer.data(), std::ssize(buffer));
    const std::string_view bytes(buffer.data(), static_cast<std::size_t>(file.gcount()));
    for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  }
  return file.eof() ? formatted("{:016x}", hash) : "";
}

std::vector<std::string_view> built_in_backends() { return split(GPUMALLOC_OWN_NAMES, ','); }

}  // namespace gpumalloc::driver
