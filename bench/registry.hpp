#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "bench/backend.hpp"
#include "bench/measurement.hpp"
#include "bench/metrics.hpp"
#include "bench/mode.hpp"
#include "bench/options.hpp"
#include "bench/statistics.hpp"
#include "simt/device.hpp"

namespace gpumalloc::bench {

class Rounds;
class Trial;
struct Registry;

/// Who asks, and for how much.
struct RequestShape {
  std::uint64_t threads = 0;
  unsigned lanes = 0;
  SizeRange sizes;
};

struct Workload {
  std::string_view name;
  std::string_view description;
  std::vector<Option> options;
  bool has_floor = false;  ///< The floor is run beside it as a yardstick.
  void (*run)(Trial&) = nullptr;
  KernelTable service_kernels;  ///< Bound to the service's client, which serves every backend.
  /// In place of `run`, for a workload that has no allocator axis.
  void (*run_without_allocator)(Rounds&) = nullptr;
  std::vector<Metric> metrics;  ///< Beside the common ones.
  bool expects_nulls = false;   ///< It fills the heap on purpose, and is `ok` all the same.
  /// For a workload that lacks `threads`, `lanes` or `size`, or cannot mix sizes. It takes no
  /// histogram.
  RequestShape (*request_shape)(const Params&) = nullptr;
  /// Lowers the values that other options limit, so that a case is recorded as it runs.
  void (*limit_params)(Params&) = nullptr;
  /// Threads that take no part free blocks all the same, so the service needs mailboxes for them.
  bool idle_threads_free = false;
  /// It needs two new heaps. Where that takes two processes, it runs again with `second_heap`.
  bool two_heaps = false;

  [[nodiscard]] bool uses_allocator() const { return run_without_allocator == nullptr; }
};

/// What a case of a workload without an allocator has for a backend. It is in no registry.
const Backend& no_backend();

struct Case {
  const Backend* backend = nullptr;
  const Workload* workload = nullptr;
  const Mode* mode = nullptr;
  Params params;
};

/// How a case is run, apart from its sampling.
struct RunOptions {
  /// For the waits inside kernels: one run of the service, or one call of the host.
  double timeout_seconds = 60;
  /// The rounds have no gate kernel, and lie between the profiler's start and stop.
  bool profile = false;
  /// Which repeat of the case this is. Each has its memory in another place.
  unsigned repeat = 0;
  /// For a workload with `two_heaps`, and a backend that needs a process for each.
  bool second_heap = false;
};

/// Throws Unsupported, service::Stalled, and simt::Error or one of its kinds.
Measurement run_case(const Case& spec, const Sampling& sampling, simt::Device& device,
                     Observer& observer, const RunOptions& options = {});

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

/// Of every workload, and the common ones. Each name is there once.
std::vector<Metric> all_metrics(std::span<const Workload> workloads);

/// Everything in this executable. `gpumalloc_add_registry` generates the definition.
const Registry& registry();

}  // namespace gpumalloc::bench
