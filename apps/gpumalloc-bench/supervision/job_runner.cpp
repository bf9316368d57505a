#include "apps/gpumalloc-bench/supervision/job_runner.hpp"

#include <exception>
#include <new>

namespace gpumalloc::driver {
namespace {

std::size_t count_gpus() {
  try {
    return simt::list_gpus().size();
  } catch (const simt::Error&) {
    return 0;
  }
}

}  // namespace

Reply JobRunner::answer(const Request& request, bench::Observer& observer) {
  try {
    return std::visit([this, &observer](const auto& job) { return this->perform(job, observer); },
                      request);
  } catch (const bench::Unsupported& error) {
    return Failure{Failure::Kind::unsupported, error.what()};
  } catch (const simt::OutOfMemory& error) {
    return Failure{Failure::Kind::out_of_memory, error.what()};
  } catch (const std::bad_alloc&) {
    return Failure{Failure::Kind::out_of_memory, "the host has too little free memory"};
  } catch (const simt::Deadlock& error) {
    return Failure{Failure::Kind::timeout, error.what()};
  } catch (const service::Stalled& error) {
    return Failure{Failure::Kind::timeout, error.what()};
  } catch (const std::exception& error) {
    return Failure{Failure::Kind::crashed, error.what()};
  } catch (...) {
    return Failure{Failure::Kind::crashed, "the backend threw something other than an exception"};
  }
}

Reply JobRunner::perform(const OpenDevice& job, bench::Observer& /*observer*/) {
  const bool wants_gpu = job.executor == simt::Executor::gpu;
  try {
    device_ = wants_gpu ? simt::open_gpu(job.index) : simt::open_cpu();
    return DeviceOpened{device_->info()};
  } catch (const simt::Error& error) {
    return DeviceMissing{error.what(), wants_gpu ? count_gpus() : 0};
  }
}

Reply JobRunner::perform(const RunCase& job, bench::Observer& observer) {
  const bench::Case spec{job.backend ? &registry_.backends.at(*job.backend) : &bench::no_backend(),
                         &registry_.workloads.at(job.workload), &bench::modes.at(job.mode),
                         job.params};
  return bench::run_case(spec, job.sampling, *device_, observer, job.conduct);
}

Reply JobRunner::perform(const RunCheck& job, bench::Observer& observer) {
  const bench::Backend& backend = registry_.backends.at(job.backend);
  if (device_->info().executor == simt::Executor::cpu && !backend.info.runs_on_cpu) {
    throw bench::Unsupported("does not run on the CPU executor");
  }
  return registry_.checks.at(job.check).run({registry_, backend, *device_, job.seed, observer});
}

}  // namespace gpumalloc::driver
