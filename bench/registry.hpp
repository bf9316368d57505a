#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "bench/backend.hpp"
#include "bench/measurement.hpp"
#include "bench/mode.hpp"
#include "bench/options.hpp"
#include "bench/statistics.hpp"
#include "simt/device.hpp"

namespace gpumalloc::bench {

class Trial;
struct Registry;

struct Workload {
  std::string_view name;
  std::string_view description;
  std::vector<Option> options;
  bool has_floor = false;  ///< The floor is run beside it as a yardstick.
  void (*run)(Trial&) = nullptr;
  KernelTable service_kernels;  ///< Bound to the service's client, which serves every backend.
};

struct Case {
  const Backend* backend = nullptr;
  const Workload* workload = nullptr;
  const Mode* mode = nullptr;
  Params params;
};

/// Throws Unsupported, and simt::Error or one of its kinds.
Measurement run_case(const Case& spec, const Sampling& sampling, simt::Device& device,
                     Observer& observer);

struct Verdict {
  enum class Outcome : std::uint8_t { passed, failed, skipped };

  Outcome outcome = Outcome::passed;
  std::string message;  ///< What went wrong, or why the check does not apply.
};

struct CheckContext {
  const Registry& registry;
  const Backend& backend;
  simt::Device& device;
  std::uint64_t seed;
  Observer& observer;
};

/// One check of the conformance suite. Like a case it may throw simt::Error, crash or hang.
struct Check {
  std::string_view name;
  std::string_view description;
  Verdict (*run)(const CheckContext&) = nullptr;
};

struct Registry {
  std::vector<Backend> backends;
  std::vector<Workload> workloads;  ///< The first is the default.
  std::vector<Check> checks;
};

/// Everything in this executable. `gpumalloc_add_registry` generates the definition.
const Registry& registry();

}  // namespace gpumalloc::bench
