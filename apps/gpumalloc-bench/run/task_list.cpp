#include "apps/gpumalloc-bench/run/task_list.hpp"

#include <utility>
#include "apps/gpumalloc-bench/run/case_result.hpp"

namespace gpumalloc::driver {

TaskList::TaskList(std::vector<Task> tasks, ResultFile earlier)
    : tasks_(std::move(tasks)), ids_(tasks_.size()), file_(std::move(earlier)) {
  drop_idle_runs();
  if (file_.results.empty()) {
    file_.runs.clear();
    return;
  }
  std::map<std::string, std::size_t> known;
  for (const Result& result : file_.results) {
    if (!result.profiled) known.try_emplace(result.identity(), result.id);
  }
  for (std::size_t task = 0; task < tasks_.size(); ++task) {
    const auto found = known.find(describe_case(tasks_[task].spec).identity());
    if (found == known.end()) continue;
    ids_[task] = found->second;
    ++finished_;
  }
}

const Result* TaskList::result_of(std::size_t task) const {
  const std::optional<std::size_t> id = ids_.at(task);
  return id ? &file_.results[*id] : nullptr;
}

bool TaskList::has_failures() const {
  return std::ranges::any_of(ids_, [&](std::optional<std::size_t> id) {
    return id && is_failure(file_.results[*id].status);
  });
}

std::vector<std::vector<std::size_t>> TaskList::begin(const Run& run,
                                                      std::span<const simt::DeviceInfo> devices) {
  first_run_ = file_.runs.size();
  for (const simt::DeviceInfo& device : devices) {
    Run& own = file_.runs.emplace_back(run);
    own.device = describe_device(device);
    own.stopped_early = true;
  }
  std::vector<std::vector<std::size_t>> shares(devices.size());
  LoadBalancer balancer(devices.size());
  for (const auto& [first, end] : groups_of(tasks_)) {
    std::size_t share = balancer.lightest();
    for (std::size_t device = 0; device < devices.size() && ids_[first]; ++device) {
      if (file_.run_of(*result_of(first)).device.index ==
          file_.runs[first_run_ + device].device.index)
        share = device;
    }
    const std::size_t before = shares[share].size();
    for (std::size_t task = first; task < end; ++task) {
      if (!ids_[task]) shares[share].push_back(task);
    }
    balancer.give(share, shares[share].size() - before);
  }
  return shares;
}

const Result& TaskList::finish(std::size_t task, std::size_t device, Result result) {
  result.run = first_run_ + device;
  ids_.at(task) = result.id = file_.results.size();
  ++finished_;
  file_.results.push_back(std::move(result));
  give_floor(task);
  return file_.results.back();
}

void TaskList::give_floor(std::size_t task) {
  const Result* floor = result_of(task - tasks_[task].floor_offset);
  const std::optional<std::size_t> id = ids_[task];
  if (id && floor != nullptr && floor->is_floor()) file_.results[*id].set_floor(floor);
}

ResultFile TaskList::close() {
  // A floor that ran again has come after some of its cases.
  for (std::size_t task = 0; task < tasks_.size(); ++task) give_floor(task);
  // An earlier run with results of other cases was of another sweep, which may still lack some.
  const bool is_whole =
      std::cmp_equal(finished_, std::ranges::count(file_.results, false, &Result::profiled));
  for (Run& run : std::span(file_.runs).subspan(is_whole ? 0 : first_run_)) {
    if (is_complete()) run.stopped_early = false;
  }
  drop_idle_runs();
  if (!is_complete()) file_.runs.back().stopped_early = true;

  std::vector<std::size_t> order;
  std::vector<bool> is_placed(file_.results.size());
  for (const std::optional<std::size_t> id : ids_) {
    if (id) is_placed[order.emplace_back(*id)] = true;
  }
  for (const Result& other : file_.results) {
    if (!is_placed[other.id]) order.push_back(other.id);
  }
  file_.select(order);
  return std::move(file_);
}

/// Without any result they all stay, since a results file needs a run.
void TaskList::drop_idle_runs() {
  if (file_.results.empty()) return;
  std::map<std::size_t, std::size_t> new_index;
  for (const Result& result : file_.results) new_index[result.run];
  std::vector<Run> runs;
  for (auto& [old_index, index] : new_index) {
    index = runs.size();
    runs.push_back(std::move(file_.runs.at(old_index)));
  }
  file_.runs = std::move(runs);
  for (Result& result : file_.results) result.run = new_index[result.run];
}

}  // namespace gpumalloc::driver
