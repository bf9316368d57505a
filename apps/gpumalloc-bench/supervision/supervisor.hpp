#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "apps/gpumalloc-bench/supervision/job_runner.hpp"
#include "apps/gpumalloc-bench/supervision/outcome.hpp"
#include "apps/gpumalloc-bench/supervision/protocol.hpp"
#include "apps/gpumalloc-bench/supervision/settings.hpp"
#include "apps/gpumalloc-bench/supervision/worker_process.hpp"
#include "apps/gpumalloc-bench/support/errors.hpp"
#include "bench/registry.hpp"

namespace gpumalloc::driver {

/// The index is past the last GPU.
struct NoSuchGpu : UsageError {
  using UsageError::UsageError;
};

/// Runs jobs one at a time in a worker process, so that a fault or a hang costs one job. Only
/// workers open the device, except under `--profile`. Any wait may throw Interrupted. A worker dies
/// with the thread that started it.
class Supervisor {
 public:
  /// Called about ten times a second while a job runs.
  using Heartbeat = std::function<void()>;

  /// Starts the first worker, to learn the device. Throws UsageError if that cannot be had.
  Supervisor(const bench::Registry& registry, const Supervision& settings);

  [[nodiscard]] const simt::DeviceInfo& device() const { return device_; }
  /// Says so on standard error if `auto` found no usable GPU.
  void warn_of_fallback() const;

  // These throw std::runtime_error if no worker will start: that is no fault of the job.
  Outcome<bench::Measurement> run(const bench::Case& spec, const bench::Sampling& sampling,
                                  double timeout_seconds, const Heartbeat& heartbeat);
  Outcome<bench::Verdict> run(const bench::Backend& backend, const bench::Check& check,
                              std::uint64_t seed);

 private:
  using Clock = std::chrono::steady_clock;
  using Metrics = std::map<std::string, double>;

  template <class Result>
  Outcome<Result> supervise(const Request& job, const bench::Backend& backend,
                            double timeout_seconds, const Heartbeat& heartbeat);
  std::optional<DeviceMissing> start_worker(const OpenDevice& wanted);
  void replace_worker();
  Reply answer_here(const Request& request, Metrics& metrics);
  Reply ask(const Request& request, double seconds, Metrics& metrics, const Heartbeat& heartbeat);
  Reply await_reply(double seconds, Metrics& metrics, const Heartbeat& heartbeat);

  const bench::Registry& registry_;
  double timeout_seconds_;
  simt::DeviceInfo device_;
  std::optional<std::string> why_no_gpu_;
  std::unique_ptr<JobRunner> own_runner_;  ///< In place of a worker, under `--profile`.
  std::unique_ptr<WorkerProcess> worker_;
  bool worker_is_used_ = false;
  bool worker_is_spent_ = false;
  /// The first worker's start, which counts towards the first job.
  Clock::duration unbilled_{};
};

}  // namespace gpumalloc::driver
