#pragma once

#include <cuda_runtime_api.h>

#include <cmath>
#include <cstdint>
#include <numeric>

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

    return {elapsed_us(), profiling || gate_.gave_up()};
  }

  [[nodiscard]] int architecture() const { return gate_.architecture(); }

  /// Events step by 32 ns on some cards, and by 1,024 ns on others.
  double measure_step_us(cudaStream_t stream) {
    std::int64_t step_ns = 0;
    for (int trial = 0; trial < 32; ++trial) {
      check(cudaEventRecord(start_.get(), stream), "recording an event");
      check(cudaStreamSynchronize(stream), "recording an event");
      check(cudaEventRecord(end_.get(), stream), "recording an event");
      check(cudaStreamSynchronize(stream), "recording an event");
      // A float of milliseconds is exact to a nanosecond only up to a few of them.
      if (const double elapsed = elapsed_us(); elapsed < 1000) {
        step_ns = std::gcd(step_ns, static_cast<std::int64_t>(std::llround(elapsed * 1000)));
      }
    }
    return static_cast<double>(step_ns) / 1000;
  }

 private:
  [[nodiscard]] double elapsed_us() const {
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, start_.get(), end_.get()), "reading events");
    return static_cast<double>(milliseconds) * 1000;
  }

  Gate gate_;
  Owned<cudaEvent_t> start_ = make_event();
  Owned<cudaEvent_t> end_ = make_event();
};

}  // namespace gpumalloc::simt::gpu
