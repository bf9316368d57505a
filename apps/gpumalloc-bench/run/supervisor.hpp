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

  /// The next job gets a new worker.
  void retire_worker() { worker_is_spent_ = worker_ != nullptr; }

  /// Starts another worker if this one will not do for `backend`. A job does both steps itself, but
  /// several supervisors save time if all begin before any finishes.
  void begin_renewal(const bench::Backend& backend);
  void finish_renewal();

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

  Outcome supervise(const Request& job, const bench::Backend& backend, double timeout_seconds,
                    const Heartbeat& heartbeat);
  std::optional<DeviceMissing> start_worker(const OpenDevice& wanted);
  std::optional<DeviceMissing> note_device(const Reply& reply);
  Outcome ask(const Request& request, double seconds, const Heartbeat& heartbeat);
  Outcome answer_here(const Request& request);
  Outcome await_reply(double seconds, const Heartbeat& heartbeat);

  const bench::Registry& registry_;
  simt::DeviceInfo device_;
  std::optional<std::string> why_no_gpu_;
  std::unique_ptr<JobRunner> own_runner_;  ///< In place of a worker, under `--profile`.
  std::unique_ptr<WorkerProcess> worker_;
  std::unique_ptr<WorkerProcess> predecessor_;  ///< During a renewal.
  bool worker_is_used_ = false;
  bool worker_is_spent_ = false;
  /// The wait for a worker to start, which counts towards its first job.
  Clock::duration unbilled_{};
};

}  // namespace gpumalloc::driver
