#include "apps/gpumalloc-bench/run/supervisor.hpp"

#include <algorithm>
#include <utility>
#include "apps/gpumalloc-bench/run/case_result.hpp"
#include "apps/gpumalloc-bench/support/names.hpp"
#include "apps/gpumalloc-bench/support/signals.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

using Seconds = std::chrono::duration<double>;

constexpr std::chrono::milliseconds heartbeat_period{100};
// A longer gap between heartbeats means that the job was suspended, as by Ctrl-Z, and is not late.
constexpr Seconds longest_counted_gap{1};
// Opening a device or loading a kernel may compile PTX, which `--timeout` is not meant to cover.
constexpr double seconds_to_load = 300;

template <class Items, class Item>
std::size_t index_in(const Items& items, const Item* item) {
  return static_cast<std::size_t>(item - items.data());
}

void name_phase(Reply& reply, const std::string& phase) {
  auto* failure = std::get_if<Failure>(&reply);
  if (failure == nullptr ||
      (failure->status != status::timeout && failure->status != status::crashed))
    return;
  failure->message.insert(
      0, phase.empty() ? "before the first phase: " : fmt::format("in phase {}: ", phase));
}

}  // namespace

std::optional<simt::Executor> read_executor(const Entries& options) {
  constexpr std::array<std::string_view, 3> names{"auto", "gpu", "cpu"};
  constexpr std::array<std::optional<simt::Executor>, 3> executors{
      std::nullopt, simt::Executor::gpu, simt::Executor::cpu};
  const Entry* entry = options.get("executor");
  return executors.at(entry != nullptr ? find_name(entry->place, entry->text, names) : 0);
}

Supervisor::Supervisor(const bench::Registry& registry, std::optional<simt::Executor> executor,
                       int device, bool profile)
    : registry_(registry) {
  const Clock::time_point start = Clock::now();
  if (profile) own_runner_ = std::make_unique<JobRunner>(registry);
  if (executor != simt::Executor::cpu) {
    if (const auto missing = start_worker({simt::Executor::gpu, device})) {
      if (missing->gpus_found > 0 && std::cmp_greater_equal(device, missing->gpus_found)) {
        throw NoSuchGpu("--device", fmt::format("there is no GPU {}; the last is {}", device,
                                                missing->gpus_found - 1));
      }
      if (executor && missing->gpus_found > 0)
        throw UsageError("--device",
                         fmt::format("cannot open GPU {}: {}", device, missing->reason));
      if (executor) throw UsageError("--executor", "no usable GPU: " + missing->reason);
      why_no_gpu_ = missing->reason;
    }
  }
  if (executor == simt::Executor::cpu || why_no_gpu_) {
    if (const auto missing = start_worker({simt::Executor::cpu, 0})) {
      throw std::runtime_error("cannot start the CPU executor: " + missing->reason);
    }
  }
  unbilled_ = Clock::now() - start;
}

void Supervisor::warn_of_fallback() const {
  if (why_no_gpu_) notify(fmt::format("no usable GPU ({}); using the CPU executor", *why_no_gpu_));
}

bool Supervisor::spends_worker(const bench::Case& spec) const {
  const AllocatorInfo& info = spec.backend->info;
  if (!info.needs_own_process()) return false;
  // One of ours that only falls back on the built-in heap mostly leaves it as it was. Later cases
  // must have room beside it.
  return info.is_external() || info.builtin_heap_above == 0 || spec.workload->two_heaps ||
         heap_of(spec) > device_.memory_bytes / 2;
}

Result Supervisor::measure(const bench::Case& spec, const bench::Sampling& sampling,
                           const bench::RunOptions& options, const Heartbeat& heartbeat) {
  RunCase job{std::nullopt,
              index_in(registry_.workloads, spec.workload),
              index_in(bench::modes, spec.mode),
              spec.params,
              sampling,
              options};
  if (spec.workload->uses_allocator()) job.backend = index_in(registry_.backends, spec.backend);
  const bool spends = spends_worker(spec);
  if (builtin_heap_for_ && (spends || *builtin_heap_for_ != heap_of(spec))) retire_worker();
  Outcome outcome = supervise(job, *spec.backend, spends, options.timeout_seconds, heartbeat);

  const auto* failure = std::get_if<Failure>(&outcome.reply);
  Result result =
      failure != nullptr ? describe_case(spec) : std::get<Result>(std::move(outcome.reply));
  if (failure != nullptr) {
    result.status = failure->status;
    result.message = failure->message;
    result.metrics = std::move(outcome.metrics);
  }
  if (spec.backend->info.uses_builtin_heap()) {
    builtin_heap_for_ = heap_of(spec);
    if (result.fallback > 0 || result.status != status::ok) retire_worker();
  }
  result.metrics["wall_s"] = outcome.wall_seconds;
  return result;
}

Supervisor::Outcome Supervisor::check(const bench::Backend& backend, const bench::Check& check,
                                      std::uint64_t seed, double timeout_seconds) {
  const RunCheck job{index_in(registry_.backends, &backend), index_in(registry_.checks, &check),
                     seed};
  return supervise(job, backend, backend.info.needs_own_process(), timeout_seconds, {});
}

Supervisor::Outcome Supervisor::supervise(const Request& job, const bench::Backend& backend,
                                          bool spends, double timeout_seconds,
                                          const Heartbeat& heartbeat) {
  const Clock::time_point start = Clock::now() - std::exchange(unbilled_, {});
  // Outside code is promised a process in which nothing else has run.
  if (worker_is_spent_ || (worker_is_used_ && backend.info.made_once())) replace_worker();
  Outcome outcome = ask(job, timeout_seconds, heartbeat);
  if (worker_) {
    name_phase(outcome.reply, worker_->board().read());
    worker_is_used_ = true;
    worker_is_spent_ = spends || spoils_worker(outcome.reply);
    if (worker_is_spent_) worker_->dismiss();
  }
  outcome.wall_seconds = Seconds(Clock::now() - start).count();
  return outcome;
}

/// Leaves no worker if it fails.
std::optional<DeviceMissing> Supervisor::start_worker(const OpenDevice& wanted) {
  if (!own_runner_) worker_ = std::make_unique<WorkerProcess>();
  const Reply reply = ask(wanted, seconds_to_load, {}).reply;
  if (const auto* opened = std::get_if<simt::DeviceInfo>(&reply)) {
    device_ = *opened;
    return std::nullopt;
  }
  worker_.reset();
  if (const auto* failure = std::get_if<Failure>(&reply)) return DeviceMissing{failure->message};
  return std::get<DeviceMissing>(reply);
}

void Supervisor::replace_worker() {
  const OpenDevice wanted{device_.executor, device_.index};
  builtin_heap_for_.reset();
  // The new context is made while the old one is torn down, and both are over before a job starts.
  const std::unique_ptr<WorkerProcess> predecessor = std::move(worker_);
  predecessor->dismiss();
  std::optional<DeviceMissing> missing = start_worker(wanted);
  predecessor->reap();
  // A GPU in exclusive mode, or a full one, has no room for two.
  if (missing) missing = start_worker(wanted);
  if (missing) throw std::runtime_error("cannot start a new worker: " + missing->reason);
}

Supervisor::Outcome Supervisor::ask(const Request& request, double seconds,
                                    const Heartbeat& heartbeat) {
  if (!worker_) return answer_here(request);
  try {
    worker_->board().post("");
    worker_->channel().send(request);
    return await_reply(seconds, heartbeat);
  } catch (...) {
    worker_->kill();
    throw;
  }
}

Supervisor::Outcome Supervisor::answer_here(const Request& request) {
  struct Notes final : bench::Observer {
    void on_phase(std::string_view name) override { phase = name; }
    void on_metric(std::string_view name, double value) override {
      metrics[std::string(name)] = value;
    }

    std::string phase;
    std::map<std::string, double> metrics;
  } notes;
  Reply reply = own_runner_->answer(request, notes);
  name_phase(reply, notes.phase);
  return {std::move(reply), std::move(notes.metrics)};
}

Supervisor::Outcome Supervisor::await_reply(double seconds, const Heartbeat& heartbeat) {
  Channel& channel = worker_->channel();
  std::map<std::string, double> metrics;
  Clock::time_point last_beat = Clock::now();
  Seconds to_load(seconds_to_load);
  unsigned rounds = worker_->board().rounds();
  for (Seconds left(seconds); left > Seconds::zero();) {
    throw_if_interrupted();
    if (heartbeat) heartbeat();
    const auto longest =
        std::min(std::chrono::ceil<std::chrono::milliseconds>(left), heartbeat_period);
    if (std::optional<Reply> reply = channel.receive<Reply>(longest)) {
      const auto* metric = std::get_if<MetricValue>(&*reply);
      if (metric == nullptr) return {std::move(*reply), metrics};
      metrics[metric->name] = metric->value;
    } else if (channel.ended()) {
      return {Failure{std::string(status::crashed), worker_->reap()}, metrics};
    }
    const Clock::time_point now = Clock::now();
    const Seconds gap = std::min<Seconds>(now - std::exchange(last_beat, now), longest_counted_gap);
    (worker_->board().read() == bench::loading_phase && to_load > gap ? to_load : left) -= gap;
    // The limit is for each round, so that no amount of sampling makes a healthy case late.
    if (const unsigned done = worker_->board().rounds(); std::exchange(rounds, done) != done)
      left = Seconds(seconds);
  }
  worker_->kill();
  worker_->reap();
  return {Failure{std::string(status::timeout), fmt::format("no result after {:g} s", seconds)},
          metrics};
}

}  // namespace gpumalloc::driver
