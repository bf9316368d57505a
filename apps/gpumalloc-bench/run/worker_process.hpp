#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>

#include "apps/gpumalloc-bench/run/protocol.hpp"

namespace gpumalloc::driver {

/// The supervisor's hold on one worker. The worker ends with this object, or with this process,
/// however that dies. Its standard output is our standard error.
class WorkerProcess {
 public:
  WorkerProcess();
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;
  ~WorkerProcess();

  Channel& channel() { return channel_; }
  PhaseBoard& board() { return board_; }

  /// Lets an idle worker leave. Does not wait.
  void dismiss() { channel_ = Channel(); }
  /// For a busy one. Does not wait.
  void kill();
  /// Dismisses it, kills it if it lingers, and says how it ended. On return its memory is free.
  /// Throws std::runtime_error if even a kill does not end it, as happens when a GPU is stuck.
  std::string reap();

 private:
  bool exits_within(std::chrono::seconds longest);

  PhaseBoard board_;
  Channel channel_;
  pid_t pid_ = 0;
  std::optional<int> wait_status_;
  bool abandoned_ = false;
};

}  // namespace gpumalloc::driver
