#include "apps/gpumalloc-bench/support/console.hpp"

#include <unistd.h>

#include <system_error>

#include "apps/gpumalloc-bench/support/posix.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {

void print(std::string_view text) {
  try {
    write_all(STDOUT_FILENO, text);
  } catch (const std::system_error& error) {
    if (error.code() == std::errc::broken_pipe) return;
    throw std::system_error(error.code(), "cannot write to standard output");
  }
}

void print_to_error(std::string_view text) {
  try {
    write_all(STDERR_FILENO, text);
  } catch (const std::system_error&) {
    return;
  }
}

void notify(std::string_view message) {
  print_to_error(formatted("gpumalloc-bench: {}\n", one_line(message)));
}

}  // namespace gpumalloc::driver
