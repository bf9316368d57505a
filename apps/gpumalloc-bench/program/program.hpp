#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <vector>
#include "apps/gpumalloc-bench/plan/tasks.hpp"
#include "apps/gpumalloc-bench/program/library.hpp"
#include "apps/gpumalloc-bench/program/report.hpp"
#include "apps/gpumalloc-bench/run/gpu_watch.hpp"

namespace gpumalloc::driver {

/// Of `--heap`. Throws UsageError.
std::optional<std::uint64_t> read_heap(const Entries& options);

/// A user's command, as cases: one that counts its requests, one that times it for each allocator,
/// and one that looks for the heap that it needs.
class Program {
 public:
  using Heartbeat = std::function<void()>;

  /// Throws UsageError.
  Program(std::vector<std::string> command, const Entries& options);

  [[nodiscard]] static std::vector<bench::Metric> metrics();

  /// Runs it once, before any task. Throws UsageError if it cannot be measured.
  void count(const Heartbeat& heartbeat);
  [[nodiscard]] const simt::DeviceInfo& device() const { return device_; }

  /// Only the count, if the program never allocates or frees wrongly.
  [[nodiscard]] std::vector<Task> tasks();
  Result measure(const Task& task, const ResultFile& so_far, const Heartbeat& heartbeat);

 private:
  struct Outcome {
    Result result;
    Report report;
  };

  Task task_for(const Library::Allocator& allocator, const bench::Workload& workload);
  [[nodiscard]] Outcome run(const bench::Case& spec, const std::string& allocator,
                            std::optional<std::uint64_t> heap, double seconds,
                            const Heartbeat& heartbeat) const;
  void judge(Outcome& outcome, const std::string& output_path, const Heartbeat& heartbeat) const;
  [[nodiscard]] Result time_once(const bench::Case& spec, const Heartbeat& heartbeat) const;
  [[nodiscard]] Result find_heap(const bench::Case& spec, const ResultFile& so_far,
                                 const Heartbeat& heartbeat) const;

  std::vector<std::string> command_;
  SamplingLimits limits_;
  std::optional<std::uint64_t> heap_;
  std::string check_;
  std::string input_ = "/dev/null";
  Library library_;
  std::vector<Library::Allocator> allocators_;
  std::deque<std::pair<Library::Allocator, bench::Backend>> backends_;  ///< The tasks point here.

  Result counted_;
  simt::DeviceInfo device_;
  std::optional<GpuWatch> watch_;
};

}  // namespace gpumalloc::driver
