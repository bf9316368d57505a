#include "apps/gpumalloc-bench/run/worker.hpp"

#include <unistd.h>
#include <cstdio>
#include <cstdlib>
#include "apps/gpumalloc-bench/run/case_result.hpp"

namespace gpumalloc::driver {
namespace {

std::size_t count_gpus() try { return simt::list_gpus().size(); } catch (const simt::Error&) {
  return 0;
}

class Reporter final : public bench::Observer {
 public:
  Reporter(Channel& channel, int phase_board)
      : channel_(channel), board_(Descriptor(phase_board)) {}

  void on_phase(std::string_view name) override { board_.post(name); }
  void on_round() override { board_.count_round(); }
  void on_metric(std::string_view name, double value) override {
    channel_.send<Reply>(MetricValue{std::string(name), value});
  }

 private:
  Channel& channel_;
  PhaseBoard board_;
};

}  // namespace

bool spoils_worker(const Reply& reply) {
  if (const auto* failure = std::get_if<Failure>(&reply)) return failure->spoils_worker;
  if (const auto* result = std::get_if<Result>(&reply)) return is_failure(result->status);
  const auto* verdict = std::get_if<bench::Verdict>(&reply);
  return verdict != nullptr && verdict->outcome == bench::Verdict::Outcome::failed;
}

Reply JobRunner::answer(const Request& request, bench::Observer& observer) {
  const auto failure = [](std::string_view name, const char* message) {
    return Failure{std::string(name), message};
  };
  try {
    return std::visit([this, &observer](const auto& job) { return this->perform(job, observer); },
                      request);
  } catch (const bench::Unsupported& error) {
    return Failure{std::string(status::unsupported), error.what(), /*spoils_worker=*/false};
  } catch (const simt::Refused& error) {
    return failure(status::unsupported, error.what());
  } catch (const simt::OutOfMemory& error) {
    return failure(status::out_of_memory, error.what());
  } catch (const std::bad_alloc&) {
    return failure(status::out_of_memory, "the host has too little free memory");
  } catch (const simt::Deadlock& error) {
    return failure(status::timeout, error.what());
  } catch (const service::Stalled& error) {
    return failure(status::timeout, error.what());
  } catch (const std::exception& error) {
    return failure(status::crashed, error.what());
  } catch (...) {
    return failure(status::crashed, "the backend threw something other than an exception");
  }
}

Reply JobRunner::perform(const OpenDevice& job, bench::Observer& /*observer*/) {
  const bool wants_gpu = job.executor == simt::Executor::gpu;
  try {
    device_ = wants_gpu ? simt::open_gpu(job.index) : simt::open_cpu();
    return device_->info();
  } catch (const simt::Error& error) {
    return DeviceMissing{error.what(), wants_gpu ? count_gpus() : 0};
  }
}

Reply JobRunner::perform(const RunCase& job, bench::Observer& observer) {
  const bench::Case spec{job.backend ? &registry_.backends.at(*job.backend) : &bench::no_backend(),
                         &registry_.workloads.at(job.workload), &bench::modes.at(job.mode),
                         job.params};
  return make_result(spec, bench::run_case(spec, job.sampling, *device_, observer, job.options),
                     device_->info().clock_step_us);
}

Reply JobRunner::perform(const RunCheck& job, bench::Observer& observer) {
  const bench::Backend& backend = registry_.backends.at(job.backend);
  if (device_->info().executor == simt::Executor::cpu && !backend.info.runs_on_cpu) {
    throw bench::Unsupported("does not run on the CPU executor");
  }
  return registry_.checks.at(job.check).run({registry_, backend, *device_, job.seed, observer});
}

void serve(const bench::Registry& registry, int socket, int phase_board) {
  JobRunner runner(registry);
  Channel channel{Descriptor(socket)};
  Reporter reporter(channel, phase_board);
  bool is_spoilt = false;
  while (!channel.ended()) {
    if (const auto request = channel.receive<Request>(std::chrono::hours(1))) {
      const Reply reply = runner.answer(*request, reporter);
      std::fflush(stdout);  // What kernels printed: neither _exit nor a kill would flush it.
      channel.send(reply);
      is_spoilt = is_spoilt || spoils_worker(reply);
    }
  }
  // A profiler writes the end of its trace at an orderly exit, which after a fault may never end.
  if (is_spoilt) ::_exit(0);
  std::exit(0);  // NOLINT(concurrency-mt-unsafe)
}

}  // namespace gpumalloc::driver
