#include "apps/gpumalloc-bench/supervision/worker.hpp"

#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <exception>
#include <memory>
#include <string>

#include "apps/gpumalloc-bench/supervision/channel.hpp"
#include "apps/gpumalloc-bench/supervision/phase_board.hpp"
#include "apps/gpumalloc-bench/supervision/protocol.hpp"

namespace gpumalloc::driver {
namespace {

std::size_t count_gpus() {
  try {
    return simt::list_gpus().size();
  } catch (const simt::Error&) {
    return 0;
  }
}

class Worker final : public bench::Observer {
 public:
  Worker(const bench::Registry& registry, int socket, int phase_board)
      : registry_(registry), channel_(Descriptor(socket)), board_(Descriptor(phase_board)) {}

  void answer_requests() {
    while (!channel_.ended()) {
      if (const auto request = channel_.receive(std::chrono::hours(1))) {
        const Reply reply = answer(decode_request(*request));
        std::fflush(stdout);  // What kernels printed: neither _exit nor a kill would flush it.
        channel_.send(encode(reply));
      }
    }
  }

  void on_phase(std::string_view name) override { board_.post(name); }

  void on_metric(std::string_view name, double value) override {
    channel_.send(encode(Reply(Metric{std::string(name), value})));
  }

 private:
  Reply answer(const Request& request) {
    try {
      return std::visit([this](const auto& job) { return perform(job); }, request);
    } catch (const bench::Unsupported& error) {
      return Failure{Failure::Kind::unsupported, error.what()};
    } catch (const simt::OutOfMemory& error) {
      return Failure{Failure::Kind::out_of_memory, error.what()};
    } catch (const simt::Deadlock& error) {
      return Failure{Failure::Kind::timeout, error.what()};
    } catch (const std::exception& error) {
      return Failure{Failure::Kind::crashed, error.what()};
    }
  }

  Reply perform(const OpenDevice& job) {
    const bool wants_gpu = job.executor == simt::Executor::gpu;
    try {
      device_ = wants_gpu ? simt::open_gpu(job.index) : simt::open_cpu();
      return DeviceOpened{device_->info()};
    } catch (const simt::Error& error) {
      return DeviceMissing{error.what(), wants_gpu ? count_gpus() : 0};
    }
  }

  Reply perform(const RunCase& job) {
    const bench::Case spec{&registry_.backends.at(job.backend),
                           &registry_.workloads.at(job.workload), &bench::modes.at(job.mode),
                           job.params};
    return bench::run_case(spec, job.sampling, *device_, *this);
  }

  Reply perform(const RunCheck& job) {
    const bench::Backend& backend = registry_.backends.at(job.backend);
    if (device_->info().executor == simt::Executor::cpu && !backend.info.runs_on_cpu) {
      throw bench::Unsupported("does not run on the CPU executor");
    }
    return registry_.checks.at(job.check).run({registry_, backend, *device_, job.seed, *this});
  }

  const bench::Registry& registry_;
  Channel channel_;
  PhaseBoard board_;
  std::unique_ptr<simt::Device> device_;
};

}  // namespace

void serve(const bench::Registry& registry, int socket, int phase_board) {
  Worker worker(registry, socket, phase_board);
  worker.answer_requests();
  // An orderly teardown of a CUDA context is slow, and after a fault it may never end.
  ::_exit(0);
}

}  // namespace gpumalloc::driver
