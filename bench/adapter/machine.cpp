#include "bench/adapter/machine.hpp"

#include <unistd.h>

#include <fstream>
#include <stdexcept>

namespace gpumalloc::bench::adapter {

std::int64_t host_bytes_in_use() {
  std::int64_t pages = 0;
  if (!(std::ifstream("/proc/self/statm") >> pages)) {
    throw std::runtime_error("cannot measure the footprint: /proc/self/statm is unreadable");
  }
  return pages * ::sysconf(_SC_PAGESIZE);
}

}  // namespace gpumalloc::bench::adapter
