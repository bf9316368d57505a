#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "apps/gpumalloc-bench/cases/identity.hpp"
#include "apps/gpumalloc-bench/supervision/outcome.hpp"
#include "bench/registry.hpp"

// The results, free of the registry and of any file format.
namespace gpumalloc::driver {

enum class Status : std::uint8_t {
  ok,
  exhausted,
  unsupported,
  timeout,
  crashed,
  corrupt,
  leaked,
  out_of_memory
};

std::string_view status_name(Status status);
/// Whether it makes the exit code 1.
bool is_failure(Status status);
Status status_of(const Failure& failure);

struct PhaseRecord {
  std::string name;
  std::optional<double> cold_us;
  bench::Summary warm;
  std::optional<double> floor_us;  ///< The floor's median for the same phase.
  /// As a file had it. `floor_us` is then worked out from it, and may be a rounding off.
  std::optional<double> stored_ratio;
  std::optional<double> requests_per_s;
  std::optional<double> threads_per_s;
  std::optional<unsigned> registers;
  std::vector<double> samples_us;

  [[nodiscard]] std::optional<double> floor_ratio() const;
};

struct Counts {
  std::uint64_t requests = 0;
  std::uint64_t failed = 0;
  std::uint64_t fallback = 0;
};

/// What the adapter of an outside allocator declares.
struct Adapter {
  std::string revision;  ///< May be empty.
  std::size_t smallest_heap = 0;
  bool untimed_round = false;
  std::optional<bool> reuses_memory;  ///< Older files lack it.
};

struct Record {
  std::size_t run = 0;
  std::string allocator;
  std::string origin;
  std::optional<Adapter> adapter;
  std::string workload;
  std::string mode;
  /// The workload's options that shape the case, in their order, and `seed`.
  std::vector<std::pair<std::string, bench::Value>> params;
  std::map<std::string, std::string>
      effort;  ///< The sampling and timeout that were given, as written.
  Status status = Status::ok;
  std::string message;
  std::optional<Counts> counts;
  std::vector<PhaseRecord> phases;
  std::map<std::string, double> metrics;
  std::map<std::string, std::vector<double>> series;
  std::vector<std::string> headline_metrics;  ///< For the table.

  /// Null if the case has no such param.
  [[nodiscard]] const bench::Value* param(std::string_view name) const;
  [[nodiscard]] bool used_fallback() const { return counts && counts->fallback > 0; }
  [[nodiscard]] bool is_profiled() const { return message.find("profiled:") != std::string::npos; }
  /// Of the sums over the phases that the floor also has.
  [[nodiscard]] std::optional<double> floor_ratio() const;
};

/// One invocation. Empty text is unknown.
struct Run {
  std::string version;
  std::string commit;
  std::string binary_hash;
  std::string date;
  std::vector<std::string> argv;
  simt::DeviceInfo device;
  bool stopped_early = false;
};

struct Results {
  std::vector<Run> runs;
  std::vector<Record> records;
};

inline constexpr std::string_view cpu_warning =
    "Times from the CPU executor say nothing about a GPU.";

CaseIdentity identity_of(const Record& record);

/// Gives the case its status and its statistics.
Record make_record(const bench::Case& spec, Outcome<bench::Measurement> outcome);

/// Does nothing unless both are `ok`, with the same workload, and the record has every one of the
/// floor's params.
void compare_with_floor(Record& record, const Record& floor);

}  // namespace gpumalloc::driver
