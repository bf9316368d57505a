#pragma once

#include <memory>

#include "apps/gpumalloc-bench/supervision/protocol.hpp"
#include "bench/registry.hpp"

namespace gpumalloc::driver {

/// Carries out requests in the calling process, which it gives a device.
class JobRunner {
 public:
  explicit JobRunner(const bench::Registry& registry) : registry_(registry) {}

  /// Turns whatever the job throws into a Failure.
  Reply answer(const Request& request, bench::Observer& observer);

 private:
  Reply perform(const OpenDevice& job, bench::Observer& observer);
  Reply perform(const RunCase& job, bench::Observer& observer);
  Reply perform(const RunCheck& job, bench::Observer& observer);

  const bench::Registry& registry_;
  std::unique_ptr<simt::Device> device_;
};

}  // namespace gpumalloc::driver
