#pragma once

#include <optional>
#include <span>
#include <vector>
#include "apps/gpumalloc-bench/plan/tasks.hpp"
#include "apps/gpumalloc-bench/results/result.hpp"

namespace gpumalloc::driver {

/// The tasks of one invocation, and the results that they have so far.
class TaskList {
 public:
  /// A task that has a result in `earlier` is finished, unless that was profiled. Every result is
  /// kept.
  TaskList(std::vector<Task> tasks, ResultFile earlier);

  [[nodiscard]] const std::vector<Task>& tasks() const { return tasks_; }
  /// Null if the task is still to run.
  [[nodiscard]] const Result* result_of(std::size_t task) const;
  [[nodiscard]] std::size_t finished() const { return finished_; }
  [[nodiscard]] bool is_complete() const { return finished_ == tasks_.size(); }
  [[nodiscard]] bool has_failures() const;
  /// In the order in which they finished. The runs of this invocation have `stopped_early`.
  [[nodiscard]] const ResultFile& so_far() const { return file_; }

  /// Adds a run for each device, and returns the tasks that each is to run, in order. A group goes
  /// to one device: that of its floor, if the floor has run on one of these.
  std::vector<std::vector<std::size_t>> begin(const Run& run,
                                              std::span<const simt::DeviceInfo> devices);
  /// Gives the result its id, its run and its floor.
  const Result& finish(std::size_t task, std::size_t device, Result result);
  /// In the order of the tasks, and without runs that have no result.
  ResultFile close();

 private:
  void give_floor(std::size_t task);
  void drop_idle_runs();

  std::vector<Task> tasks_;
  std::vector<std::optional<std::size_t>> ids_;  ///< Of each task's result.
  ResultFile file_;
  std::size_t finished_ = 0;
  std::size_t first_run_ = 0;
};

}  // namespace gpumalloc::driver
