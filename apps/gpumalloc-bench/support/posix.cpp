#include "apps/gpumalloc-bench/support/posix.hpp"

#include <fcntl.h>
#include <unistd.h>

namespace gpumalloc::driver {

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

void Descriptor::close() {
  if (number_ >= 0) checked(::close(std::exchange(number_, -1)), "close");
}

void write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno == EINTR) continue;
    bytes.remove_prefix(static_cast<std::size_t>(checked(written, "write")));
  }
}

void reserve_standard_descriptors() {
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(descriptor, F_GETFD) < 0) checked(::open("/dev/null", O_RDONLY), "/dev/null");
  }
}

}  // namespace gpumalloc::driver
