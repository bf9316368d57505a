#pragma once

#include <cuda_runtime_api.h>

#include "simt/device.hpp"
#include "simt/gpu/check.hpp"
#include "simt/gpu/gate.hpp"
#include "simt/gpu/owned.hpp"
#include "simt/stopwatch.hpp"

namespace gpumalloc::simt::gpu {

/// Every time that is taken on a GPU, so that all of them compare.
class Clock {
 public:
  /// As `Stopwatch::time`. A profiler runs kernels one by one, so it gets no gate.
  Timing time(cudaStream_t stream, bool profiling, const Stopwatch::Steps& ahead,
              const Stopwatch::Steps& afterwards = {}) {
    const auto finish = [&] {
      gate_.open();
      check(cudaStreamSynchronize(stream), "running a kernel");
    };
    if (!profiling) gate_.close(stream);
    check(cudaEventRecord(start_.get(), stream), "recording an event");
    ahead();
    if (afterwards) {
      finish();
      afterwards();
    }
    check(cudaEventRecord(end_.get(), stream), "recording an event");
    finish();

    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, start_.get(), end_.get()), "reading events");
    return {static_cast<double>(milliseconds) * 1000, profiling || gate_.gave_up()};
  }

 private:
  Gate gate_;
  Owned<cudaEvent_t> start_ = make_event();
  Owned<cudaEvent_t> end_ = make_event();
};

}  // namespace gpumalloc::simt::gpu
