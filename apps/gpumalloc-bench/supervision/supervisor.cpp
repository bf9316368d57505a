#include "apps/gpumalloc-bench/supervision/supervisor.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "apps/gpumalloc-bench/support/console.hpp"
#include "apps/gpumalloc-bench/support/errors.hpp"
#include "apps/gpumalloc-bench/support/signals.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

using Seconds = std::chrono::duration<double>;

constexpr std::chrono::milliseconds heartbeat_period{100};
// A longer gap between heartbeats means that the job was suspended, as by Ctrl-Z, and is not late.
constexpr Seconds longest_counted_gap{1};
// Opening a device may compile every kernel from PTX, which `--timeout` is not meant to cover.
constexpr double seconds_to_open_device = 300;

template <class Items, class Item>
std::size_t index_in(const Items& items, const Item* item) {
  return static_cast<std::size_t>(item - items.data());
}

// After these, a worker's memory or its context may be damaged.
bool spoils_worker(const bench::Measurement& result) { return result.failed_check.has_value(); }
bool spoils_worker(const bench::Verdict& result) {
  return result.outcome == bench::Verdict::Outcome::failed;
}
bool spoils_worker(const Failure& result) { return result.kind != Failure::Kind::unsupported; }

Failure with_phase(Failure failure, const std::string& phase) {
  if (failure.kind == Failure::Kind::timeout || failure.kind == Failure::Kind::crashed) {
    const std::string place = phase.empty() ? "before the first phase" : "in phase " + phase;
    failure.message = formatted("{}: {}", place, failure.message);
  }
  return failure;
}

}  // namespace

Supervisor::Supervisor(const bench::Registry& registry, const Supervision& settings)
    : registry_(registry), timeout_seconds_(settings.timeout_seconds) {
  const Clock::time_point start = Clock::now();
  if (settings.profile) own_runner_ = std::make_unique<JobRunner>(registry);
  if (settings.executor != simt::Executor::cpu) {
    if (const auto missing = start_worker({simt::Executor::gpu, settings.device})) {
      if (missing->gpus_found > 0 && std::cmp_greater_equal(settings.device, missing->gpus_found)) {
        throw NoSuchGpu("--device", formatted("there is no GPU {}; the last is {}", settings.device,
                                              missing->gpus_found - 1));
      }
      if (settings.executor) throw UsageError("--executor", "no usable GPU: " + missing->reason);
      why_no_gpu_ = missing->reason;
    }
  }
  if (settings.executor == simt::Executor::cpu || why_no_gpu_) {
    if (const auto missing = start_worker({simt::Executor::cpu, 0})) {
      throw std::runtime_error("cannot start the CPU executor: " + missing->reason);
    }
  }
  unbilled_ = Clock::now() - start;
}

void Supervisor::warn_of_fallback() const {
  if (why_no_gpu_) notify(formatted("no usable GPU ({}); using the CPU executor", *why_no_gpu_));
}

Outcome<bench::Measurement> Supervisor::run(const bench::Case& spec,
                                            const bench::Sampling& sampling, double timeout_seconds,
                                            const Heartbeat& heartbeat) {
  RunCase job{std::nullopt,
              index_in(registry_.workloads, spec.workload),
              index_in(bench::modes, spec.mode),
              spec.params,
              sampling,
              {timeout_seconds, own_runner_ != nullptr}};
  if (spec.workload->uses_allocator()) job.backend = index_in(registry_.backends, spec.backend);
  return supervise<bench::Measurement>(job, *spec.backend, timeout_seconds, heartbeat);
}

Outcome<bench::Verdict> Supervisor::run(const bench::Backend& backend, const bench::Check& check,
                                        std::uint64_t seed) {
  const RunCheck job{index_in(registry_.backends, &backend), index_in(registry_.checks, &check),
                     seed};
  return supervise<bench::Verdict>(job, backend, timeout_seconds_, {});
}

template <class Result>
Outcome<Result> Supervisor::supervise(const Request& job, const bench::Backend& backend,
                                      double timeout_seconds, const Heartbeat& heartbeat) {
  const Clock::time_point start = Clock::now() - std::exchange(unbilled_, {});
  // Outside code is promised a process in which nothing else has run.
  if (worker_is_used_ && !worker_is_spent_ && backend.info.made_once()) {
    worker_->dismiss();
    worker_is_spent_ = true;
  }
  if (worker_is_spent_) replace_worker();
  worker_is_used_ = worker_ != nullptr;

  Outcome<Result> outcome;
  Reply reply = ask(job, timeout_seconds, outcome.metrics, heartbeat);
  if (const auto* failure = std::get_if<Failure>(&reply)) {
    outcome.result = worker_ ? with_phase(*failure, worker_->board().read()) : *failure;
  } else {
    outcome.result = std::get<Result>(std::move(reply));
  }

  worker_is_spent_ =
      worker_ &&
      (backend.info.needs_own_process() ||
       std::visit([](const auto& result) { return spoils_worker(result); }, outcome.result));
  if (worker_is_spent_) worker_->dismiss();
  outcome.wall_seconds = Seconds(Clock::now() - start).count();
  return outcome;
}

/// Leaves no worker if it fails.
std::optional<DeviceMissing> Supervisor::start_worker(const OpenDevice& wanted) {
  if (!own_runner_) worker_ = std::make_unique<WorkerProcess>();
  Metrics none;
  const Reply reply = ask(wanted, seconds_to_open_device, none, {});
  if (const auto* opened = std::get_if<DeviceOpened>(&reply)) {
    device_ = opened->info;
    return std::nullopt;
  }
  worker_.reset();
  if (const auto* failure = std::get_if<Failure>(&reply)) return DeviceMissing{failure->message};
  return std::get<DeviceMissing>(reply);
}

void Supervisor::replace_worker() {
  const OpenDevice wanted{device_.executor, device_.index};
  // The new context is made while the old one is torn down, and both are over before a job starts.
  const std::unique_ptr<WorkerProcess> predecessor = std::move(worker_);
  std::optional<DeviceMissing> missing = start_worker(wanted);
  predecessor->reap();
  // A GPU in exclusive mode, or a full one, has no room for two.
  if (missing) missing = start_worker(wanted);
  if (missing) throw std::runtime_error("cannot start a new worker: " + missing->reason);
}

Reply Supervisor::answer_here(const Request& request, Metrics& metrics) {
  struct Notes final : bench::Observer {
    void on_phase(std::string_view name) override { phase = name; }
    void on_metric(std::string_view name, double value) override {
      metrics[std::string(name)] = value;
    }

    std::string phase;
    Metrics metrics;
  } notes;
  Reply reply = own_runner_->answer(request, notes);
  metrics = std::move(notes.metrics);
  if (const auto* failure = std::get_if<Failure>(&reply)) return with_phase(*failure, notes.phase);
  return reply;
}

Reply Supervisor::ask(const Request& request, double seconds, Metrics& metrics,
                      const Heartbeat& heartbeat) {
  if (!worker_) return answer_here(request, metrics);
  try {
    worker_->board().post("");
    worker_->channel().send(encode(request));
    return await_reply(seconds, metrics, heartbeat);
  } catch (...) {
    worker_->kill();
    throw;
  }
}

Reply Supervisor::await_reply(double seconds, Metrics& metrics, const Heartbeat& heartbeat) {
  Channel& channel = worker_->channel();
  Clock::time_point last_beat = Clock::now();
  unsigned rounds = worker_->board().rounds();
  for (Seconds left(seconds); left > Seconds::zero();) {
    throw_if_interrupted();
    if (heartbeat) heartbeat();
    const auto patience = std::chrono::ceil<std::chrono::milliseconds>(left);
    if (const auto message = channel.receive(std::min(patience, heartbeat_period))) {
      Reply reply = decode_reply(*message);
      const auto* metric = std::get_if<Metric>(&reply);
      if (metric == nullptr) return reply;
      metrics[metric->name] = metric->value;
    } else if (channel.ended()) {
      return Failure{Failure::Kind::crashed, worker_->reap()};
    }
    const Clock::time_point now = Clock::now();
    left -= std::min<Seconds>(now - std::exchange(last_beat, now), longest_counted_gap);
    // The limit is for each round, so that no amount of sampling makes a healthy case late.
    if (const unsigned done = worker_->board().rounds(); std::exchange(rounds, done) != done) {
      left = Seconds(seconds);
    }
  }
  worker_->kill();
  worker_->reap();
  return Failure{Failure::Kind::timeout, formatted("no result after {:g} s", seconds)};
}

}  // namespace gpumalloc::driver
