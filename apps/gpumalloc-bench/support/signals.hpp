#pragma once

#include <exception>

namespace gpumalloc::driver {

/// SIGINT, SIGTERM or SIGHUP has arrived.
struct Interrupted : std::exception {
  explicit Interrupted(int number) : signal(number) {}
  [[nodiscard]] const char* what() const noexcept override { return "interrupted"; }

  int signal;
};

/// Makes a closed pipe or a file size limit an error of the write, rather than a death that would
/// take the results along.
void survive_failed_writes();

/// From now on SIGINT, SIGTERM and a SIGHUP that is not ignored are noted for
/// `throw_if_interrupted`.
void defer_interrupts();
void throw_if_interrupted();

/// For a worker. A terminal or a batch system signals the whole group, and a worker that died of
/// it would be recorded as a crash.
void ignore_interrupts();

/// An ignored SIGCHLD is inherited, and discards the exit status of every child.
void keep_child_statuses();

}  // namespace gpumalloc::driver
