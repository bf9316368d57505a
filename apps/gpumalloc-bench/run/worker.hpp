#pragma once

#include <memory>
#include <string_view>
#include "apps/gpumalloc-bench/run/protocol.hpp"

namespace gpumalloc::driver {

/// A worker is this executable with this argument, a socket's number and a phase board's.
inline constexpr std::string_view worker_argument = "--internal-worker";

/// Whether the worker's memory or its context may be damaged afterwards.
bool spoils_worker(const Reply& reply);

/// Carries out requests in the calling process, which it gives a device.
class JobRunner {
 public:
  explicit JobRunner(const bench::Registry& registry) : registry_(registry) {}

  /// Turns whatever the job throws into a Failure.
  Reply answer(const Request& request, bench::Observer& observer);

 private:
  Reply perform(const OpenDevice& job, bench::Observer& observer);
  Reply perform(const RunCase& job, bench::Observer& observer);
  Reply perform(const RunCheck& job, bench::Observer& observer);

  const bench::Registry& registry_;
  std::unique_ptr<simt::Device> device_;
};

/// Answers requests until the supervisor closes the socket.
[[noreturn]] void serve(const bench::Registry& registry, int socket, int phase_board);

}  // namespace gpumalloc::driver
