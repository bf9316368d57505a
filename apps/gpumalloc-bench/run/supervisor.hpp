#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include "apps/gpumalloc-bench/plan/values.hpp"
#include "apps/gpumalloc-bench/run/worker.hpp"
#include "apps/gpumalloc-bench/run/worker_process.hpp"
#include "apps/gpumalloc-bench/support/errors.hpp"

namespace gpumalloc::driver {

/// Of `--executor`. None is `auto`: a GPU if there is one. Throws UsageError.
std::optional<simt::Executor> read_executor(const Entries& options);

/// Of `--heap`, or 0 for a workload that has none.
inline std::uint64_t heap_of(const bench::Case& spec) {
  return spec.params.contains("heap") ? bench::param(spec.params, "heap") : 0;
}

/// The index is past the last GPU.
struct NoSuchGpu : UsageError {
  using UsageError::UsageError;
};

/// Runs jobs one at a time in a worker process, so that a fault or a hang costs one job. Any wait
/// may throw Interrupted. A worker dies with the thread that started it.
class Supervisor {
 public:
  /// Called about ten times a second while a job runs.
  using Heartbeat = std::function<void()>;

  /// Starts the first worker, to learn the device. Throws UsageError if that cannot be had. With
  /// `profile`, jobs run in this process, where a profiler looks for them, and none times out.
  Supervisor(const bench::Registry& registry, std::optional<simt::Executor> executor, int device,
             bool profile);

  [[nodiscard]] const simt::DeviceInfo& device() const { return device_; }
  /// Says so on standard error if `auto` found no usable GPU.
  void warn_of_fallback() const;

  /// Whether the case is sure to leave its worker unfit for another.
  [[nodiscard]] bool spends_worker(const bench::Case& spec) const;
  /// The next job gets a new worker.
  void retire_worker() { worker_is_spent_ = worker_ != nullptr; }

  struct Outcome {
    Reply reply;  ///< The message of a timeout or a crash names the phase.
    std::map<std::string, double> metrics;
    double wall_seconds = 0;  ///< With the start of a worker, if the job needed one.
  };

  // These throw std::runtime_error if no worker will start: that is no fault of the job.
  Result measure(const bench::Case& spec, const bench::Sampling& sampling,
                 const bench::RunOptions& options, const Heartbeat& heartbeat);
  Outcome check(const bench::Backend& backend, const bench::Check& check, std::uint64_t seed,
                double timeout_seconds);

 private:
  using Clock = std::chrono::steady_clock;

  Outcome supervise(const Request& job, const bench::Backend& backend, bool spends,
                    double timeout_seconds, const Heartbeat& heartbeat);
  std::optional<DeviceMissing> start_worker(const OpenDevice& wanted);
  void replace_worker();
  Outcome ask(const Request& request, double seconds, const Heartbeat& heartbeat);
  Outcome answer_here(const Request& request);
  Outcome await_reply(double seconds, const Heartbeat& heartbeat);

  const bench::Registry& registry_;
  simt::DeviceInfo device_;
  std::optional<std::string> why_no_gpu_;
  std::unique_ptr<JobRunner> own_runner_;  ///< In place of a worker, under `--profile`.
  std::unique_ptr<WorkerProcess> worker_;
  bool worker_is_used_ = false;
  bool worker_is_spent_ = false;
  /// The `--heap` of the case that fixed the size of the worker's built-in heap, and left it
  /// unused.
  std::optional<std::uint64_t> builtin_heap_for_;
  /// The first worker's start, which counts towards the first job.
  Clock::duration unbilled_{};
};

}  // namespace gpumalloc::driver
