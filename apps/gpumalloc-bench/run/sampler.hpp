#pragma once

#include <memory>
#include <vector>
#include "apps/gpumalloc-bench/plan/tasks.hpp"
#include "apps/gpumalloc-bench/run/gpu_watch.hpp"
#include "apps/gpumalloc-bench/run/supervisor.hpp"

namespace gpumalloc::driver {

/// Measures cases on one device. Rounds in one process share where their memory and their code lie,
/// so a case is repeated in several, and its interval comes from the differences between them.
class Sampler {
 public:
  /// As for a Supervisor.
  Sampler(const bench::Registry& registry, std::optional<simt::Executor> executor, int device,
          bool profile);

  [[nodiscard]] const Supervisor& first() const { return *supervisors_.front(); }
  Result measure(const Task& task, const Supervisor::Heartbeat& heartbeat);

 private:
  Result measure_repeat(const Task& task, unsigned repeat, unsigned repeats,
                        const Supervisor::Heartbeat& heartbeat);
  void make_room_for(const bench::Case& spec);
  Supervisor& supervisor_for(const bench::Case& spec, unsigned repeat);

  const bench::Registry& registry_;
  bool profile_;
  /// Their workers stay from case to case, since starting one takes longer than most cases do.
  std::vector<std::unique_ptr<Supervisor>> supervisors_;
  bool has_room_for_several_ = true;  ///< Until a start or an allocation has failed.
  std::uint64_t most_workers_ = 1;
  std::uint64_t largest_heap_ = 0;  ///< That those workers may hold.
  std::optional<GpuWatch> watch_;
};

/// A sampler for each device of `--device`. On the CPU executor, each index is one more worker.
struct WorkerPool {
  /// Throws UsageError unless all can be had, and are of one kind.
  WorkerPool(const bench::Registry& registry, const Entries& options);

  std::vector<std::unique_ptr<Sampler>> samplers;
  std::vector<simt::DeviceInfo> devices;
};

/// Throws UsageError. `auto` and `rest` would mean other cases on each kind, and one table would
/// mix their times.
void require_one_kind(const simt::DeviceInfo& first, const simt::DeviceInfo& other);

}  // namespace gpumalloc::driver
