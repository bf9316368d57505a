#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>
#include "bench/measurement.hpp"
#include "bench/metrics.hpp"
#include "bench/statistics.hpp"
#include "preload/device/counts.hpp"
#include "simt/device.hpp"

// The one model of a results file, as docs/results.schema.json describes it. Each struct lists its
// keys once, in `fields`, for the reader, the writer and the CSV. Keys that this build does not
// know are kept in `unknown`.
namespace gpumalloc::driver {

using Json = nlohmann::ordered_json;

/// A key that is neither is always written, and may be missing from a file. So may any optional.
enum class Key : std::uint8_t { usual, required, omitted_if_empty };

/// Text, since a file may hold a status that this build does not know.
namespace status {
inline constexpr std::string_view ok = "ok";
inline constexpr std::string_view exhausted = "exhausted";
inline constexpr std::string_view unsupported = "unsupported";
inline constexpr std::string_view out_of_memory = "out-of-memory";
inline constexpr std::string_view timeout = "timeout";
inline constexpr std::string_view crashed = "crashed";
inline constexpr std::string_view corrupt = "corrupt";
inline constexpr std::string_view leaked = "leaked";
}  // namespace status

/// Whether it makes the exit code 1.
inline bool is_failure(std::string_view name) {
  return name != status::ok && name != status::exhausted && name != status::unsupported;
}

constexpr std::string_view executor_name(simt::Executor executor) {
  return executor == simt::Executor::gpu ? "gpu" : "cpu";
}

/// The numbers that sum up the phases of a result.
namespace figure {
inline constexpr const char* total = "total";
inline constexpr const char* cold = "cold";
inline constexpr const char* floor_ratio = "floor-ratio";
inline constexpr const char* noise = "noise";
}  // namespace figure

struct Metric : bench::Metric {
  Json unknown;

  static void fields(auto& self, auto&& field) {
    field("unit", self.unit, Key::required);
    field("label", self.label);
    field("better", self.better, Key::omitted_if_empty);
    field("headline", self.headline, Key::omitted_if_empty);
  }
};

struct Device {
  std::string name;
  std::optional<std::uint64_t> index;
  std::uint64_t sms = 0;
  std::optional<std::uint64_t> memory_bytes;
  std::string driver;
  std::string toolkit;
  std::string uuid;
  std::string architecture;
  double clock_step_us = 0;
  Json unknown;

  static void fields(auto& self, auto&& field) {
    field("name", self.name, Key::required);
    field("index", self.index);
    field("sms", self.sms, Key::required);
    field("memory_bytes", self.memory_bytes);
    field("driver", self.driver, Key::omitted_if_empty);
    field("toolkit", self.toolkit, Key::omitted_if_empty);
    field("uuid", self.uuid, Key::omitted_if_empty);
    field("architecture", self.architecture, Key::omitted_if_empty);
    field("clock_step_us", self.clock_step_us, Key::omitted_if_empty);
  }
};

/// Results of two kinds are never pooled. The SMs tell a MIG slice from the whole GPU.
struct DeviceKind {
  simt::Executor executor = simt::Executor::cpu;
  std::string name;
  std::uint64_t sms = 0;

  [[nodiscard]] std::string text() const { return name + " (" + std::to_string(sms) + " SMs)"; }
  friend auto operator<=>(const DeviceKind&, const DeviceKind&) = default;
};

/// One invocation, on one device.
struct Run {
  std::string version;
  std::string commit;
  std::string binary_hash;
  std::string date;
  std::vector<std::string> argv;
  simt::Executor executor = simt::Executor::cpu;
  Device device;
  std::string host;
  std::string build_type;
  bool stopped_early = false;
  Json unknown;

  [[nodiscard]] DeviceKind kind() const { return {executor, device.name, device.sms}; }

  static void fields(auto& self, auto&& field) {
    field("version", self.version);
    field("commit", self.commit, Key::omitted_if_empty);
    field("binary_hash", self.binary_hash, Key::omitted_if_empty);
    field("date", self.date);
    field("argv", self.argv);
    field("executor", self.executor, Key::required);
    field("device", self.device, Key::required);
    field("host", self.host, Key::omitted_if_empty);
    field("build_type", self.build_type, Key::omitted_if_empty);
    field("stopped_early", self.stopped_early, Key::omitted_if_empty);
  }
};

struct Phase : bench::Phase {
  double median_us = 0;
  std::optional<bench::Interval> ci95_us;
  std::optional<double> noise;
  std::optional<double> floor_ratio;
  std::optional<double> requests_per_s;
  std::optional<double> threads_per_s;
  std::vector<double> process_us;  ///< If it ran in several.
  Json unknown;

  [[nodiscard]] bool is_drain() const { return name == bench::drain_phase; }

  static void fields(auto& self, auto&& field) {
    field("cold_us", self.cold_us);
    field("median_us", self.median_us, Key::required);
    field("ci95_us", self.ci95_us);
    field("noise", self.noise);
    field("floor_ratio", self.floor_ratio);
    field("requests_per_s", self.requests_per_s);
    field("threads_per_s", self.threads_per_s);
    field("registers", self.registers);
    field("local_bytes", self.local_bytes);
    field("threads_per_sm", self.threads_per_sm);
    field("drift", self.drift);
    field("process_us", self.process_us, Key::omitted_if_empty);
    field("samples_us", self.samples_us);
  }
};

/// What the adapter of an outside allocator declares.
struct Adapter {
  std::string revision;
  std::optional<std::uint64_t> smallest_heap;
  std::optional<bool> untimed_round;
  std::optional<bool> reuses_memory;
  Json unknown;

  static void fields(auto& self, auto&& field) {
    field("revision", self.revision, Key::omitted_if_empty);
    field("smallest_heap", self.smallest_heap);
    field("untimed_round", self.untimed_round);
    field("reuses_memory", self.reuses_memory);
  }
};

/// The file behind the param of this name, whose value is a digest.
struct Input {
  std::string name;
  std::string path;
  std::vector<std::array<std::uint64_t, 2>> bins;
  Json unknown;

  static void fields(auto& self, auto&& field) {
    field("path", self.path, Key::required);
    field("bins", self.bins, Key::omitted_if_empty);
  }
};

/// A kernel of a user's program. A timed run knows its time, and a counting run its requests.
struct Kernel : preload::KernelCounts {
  std::string name;
  std::uint64_t launches = 0;
  double time_us = 0;  ///< Of all its launches.
  Json unknown;

  static void fields(auto& self, auto&& field) {
    field("launches", self.launches, Key::omitted_if_empty);
    field("time_us", self.time_us, Key::omitted_if_empty);
    preload::KernelCounts::fields(
        self, [&](const char* key, auto& count) { field(key, count, Key::omitted_if_empty); });
  }
};

/// The item of this name, or null.
template <class Items>
auto* find_named(Items& items, std::string_view name) {
  const auto found =
      std::ranges::find(items, name, [](auto& item) { return std::string_view(item.name); });
  return found != items.end() ? &*found : nullptr;
}

struct Result {
  std::size_t id = 0;
  std::optional<std::size_t> floor;  ///< An id. A floor has none.
  std::size_t run = 0;
  std::string allocator;
  std::string origin;
  std::optional<Adapter> adapter;
  std::string workload;
  std::string mode;
  Json::object_t params;
  std::vector<Input> inputs;
  std::map<std::string, std::string> effort;  ///< The sampling limits that were given, as typed.
  bool profiled = false;
  std::vector<std::string> disturbances;  ///< Of the GPU, while it was measured.
  std::string status{status::ok};
  std::string message;
  /// Only a case that ran to its end has these three.
  std::optional<std::uint64_t> requests;
  std::optional<std::uint64_t> failed;
  std::optional<std::uint64_t> fallback;
  std::vector<Phase> phases;
  std::vector<Kernel> kernels;
  std::map<std::string, double> metrics;
  /// The value in each process, of the metrics that are compared.
  std::map<std::string, std::vector<double>> process_metrics;
  Json::object_t series;
  Json unknown;

  [[nodiscard]] bool is_ok() const { return status == status::ok; }
  [[nodiscard]] bool is_floor() const { return allocator == "floor"; }
  [[nodiscard]] std::string_view revision() const {
    return adapter ? std::string_view(adapter->revision) : "";
  }
  /// Equal values have equal texts, as `64`, `64.0` and `"64"` do. None if the case lacks it.
  [[nodiscard]] std::optional<std::string> param(const std::string& name) const;
  [[nodiscard]] std::map<std::string, std::string> sorted_params() const;
  /// What the case is, whichever build ran it: `turnstile alloc-free per-warp seed=1 size=64`.
  [[nodiscard]] std::string identity() const;

  /// Adds to the message, unless that has it.
  void add_caveat(const std::string& caveat) {
    if (message.find(caveat) == std::string::npos)
      message += (message.empty() ? "" : "; ") + caveat;
  }

  [[nodiscard]] bool reuses_memory() const {
    return adapter ? adapter->reuses_memory.value_or(true) : allocator != "bump";
  }

  /// One of the names in `figure`, the time of a phase, or a metric.
  [[nodiscard]] std::optional<double> figure(const std::string& name) const;
  /// Of the phases that run in every round.
  [[nodiscard]] std::optional<double> total_us() const;
  /// Of the sums over the phases that the floor also has.
  [[nodiscard]] std::optional<double> floor_ratio() const;
  /// Replaces the ratios. There are none unless both results are measurements that are `ok`.
  void set_floor(const Result* new_floor);

  static void fields(auto& self, auto&& field) {
    field("id", self.id);
    field("floor", self.floor);
    field("run", self.run, Key::required);
    field("allocator", self.allocator, Key::required);
    field("origin", self.origin);
    field("adapter", self.adapter);
    field("workload", self.workload, Key::required);
    field("mode", self.mode, Key::required);
    field("params", self.params, Key::required);
    field("inputs", self.inputs, Key::omitted_if_empty);
    field("effort", self.effort, Key::omitted_if_empty);
    field("profiled", self.profiled, Key::omitted_if_empty);
    field("disturbances", self.disturbances, Key::omitted_if_empty);
    field("status", self.status, Key::required);
    field("message", self.message);
    field("requests", self.requests);
    field("failed", self.failed);
    field("fallback", self.fallback);
    field("phases", self.phases);
    field("kernels", self.kernels, Key::omitted_if_empty);
    field("metrics", self.metrics);
    field("process_metrics", self.process_metrics, Key::omitted_if_empty);
    field("series", self.series);
  }
};

struct ResultFile {
  std::vector<Metric> metrics;
  std::vector<Run> runs;
  std::vector<Result> results;  ///< The id of each is its index.
  Json unknown;

  [[nodiscard]] const Run& run_of(const Result& result) const { return runs.at(result.run); }
  [[nodiscard]] bool stopped_early() const {
    return std::ranges::any_of(runs, &Run::stopped_early);
  }
  /// Adds those whose names it lacks.
  void declare(const auto& more) {
    for (const auto& metric : more) {
      if (find_named(metrics, metric.name) == nullptr) metrics.push_back({metric});
    }
  }
  /// Keeps only these results, in this order. One whose floor goes loses its ratios.
  void select(const std::vector<std::size_t>& indices);
};

Device describe_device(const simt::DeviceInfo& device);

}  // namespace gpumalloc::driver
