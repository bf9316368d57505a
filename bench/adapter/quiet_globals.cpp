// An outside allocator's globals are made and destroyed in the driver too, not only in its workers,
// and what they print would damage `--json -`. So standard output is standard error, except during
// main. Link with --wrap=main.
#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <iostream>

namespace {

int real_output = -1;

/// With either descriptor closed it changes nothing, and leaves the driver to cope.
void divert_output(int /*argc*/, char** /*argv*/, char** /*environment*/) {
  real_output = ::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  if (real_output >= 0) ::dup2(STDERR_FILENO, STDOUT_FILENO);
}

// Runs before any constructor, those of shared libraries included.
[[gnu::used, gnu::section(".preinit_array")]] auto* const first_of_all = &divert_output;

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names.
extern "C" int __real_main(int argc, char** argv);

extern "C" int __wrap_main(int argc, char** argv) {
  std::cout.flush();
  std::fflush(stdout);
  if (real_output >= 0) {
    if (::dup2(real_output, STDOUT_FILENO) < 0) {
      std::perror("cannot restore standard output");
      return 1;
    }
    ::close(real_output);
  }
  // The driver writes to the descriptor alone. The streams are left to an allocator that --profile
  // runs in this process; and unbuffered, they keep its last words before a crash.
  stdout = stderr;
  std::cout.rdbuf(std::cerr.rdbuf());
  const int status = __real_main(argc, argv);
  ::dup2(STDERR_FILENO, STDOUT_FILENO);
  return status;
}
// NOLINTEND(bugprone-reserved-identifier)
