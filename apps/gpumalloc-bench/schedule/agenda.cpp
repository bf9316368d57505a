#include "apps/gpumalloc-bench/schedule/agenda.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "apps/gpumalloc-bench/cases/identity.hpp"

namespace gpumalloc::driver {

Agenda::Agenda(std::vector<Task> tasks, Results earlier)
    : tasks_(std::move(tasks)), result_of_(tasks_.size()), results_(std::move(earlier)) {
  for (const auto& [begin, end] : groups_of(tasks_)) leader_of_.resize(end, begin);
  drop_idle_runs();
  if (results_.records.empty()) {
    results_.runs.clear();
    return;
  }
  std::map<CaseIdentity, std::size_t> known;
  for (std::size_t index = 0; index < results_.records.size(); ++index) {
    const Record& record = results_.records[index];
    if (!record.is_profiled()) known.try_emplace(identity_of(record), index);
  }
  for (std::size_t task = 0; task < tasks_.size(); ++task) {
    const auto found = known.find(identity_of(tasks_[task].spec));
    if (found == known.end()) continue;
    result_of_[task] = found->second;
    ++finished_;
  }
}

const Record* Agenda::record_of(std::size_t task) const {
  const std::optional<std::size_t> index = result_of_.at(task);
  return index ? &results_.records[*index] : nullptr;
}

bool Agenda::has_failures() const {
  return std::ranges::any_of(result_of_, [&](std::optional<std::size_t> index) {
    return index && is_failure(results_.records[*index].status);
  });
}

std::vector<std::vector<std::size_t>> Agenda::begin(const Run& run,
                                                    std::span<const simt::DeviceInfo> devices) {
  first_run_ = results_.runs.size();
  for (const simt::DeviceInfo& device : devices) {
    Run& own = results_.runs.emplace_back(run);
    own.device = device;
    own.stopped_early = true;
  }

  std::vector<std::vector<std::size_t>> shares(devices.size());
  Dealer dealer(devices.size());
  for (const auto& [begin, end] : groups_of(tasks_)) {
    std::vector<std::size_t> missing;
    for (std::size_t task = begin; task < end; ++task) {
      if (!result_of_[task]) missing.push_back(task);
    }
    if (missing.empty()) continue;
    auto home = devices.end();
    if (const Record* floor = record_of(begin)) {
      const int index = results_.runs.at(floor->run).device.index;
      home = std::ranges::find(devices, index, &simt::DeviceInfo::index);
    }
    auto device = static_cast<std::size_t>(home - devices.begin());
    if (home != devices.end()) {
      dealer.give(device, missing.size());
    } else {
      device = dealer.deal(missing.size());
    }
    shares[device].insert(shares[device].end(), missing.begin(), missing.end());
  }
  return shares;
}

const Record& Agenda::finish(std::size_t task, std::size_t device, Record record) {
  record.run = first_run_ + device;
  record.effort = tasks_.at(task).effort.stated;
  result_of_.at(task) = results_.records.size();
  ++finished_;
  const Record& kept = results_.records.emplace_back(std::move(record));
  give_ratios(task);
  return kept;
}

void Agenda::give_ratios(std::size_t task) {
  const std::size_t leader = leader_of_[task];
  const Record* floor = tasks_[leader].spec.backend->info.is_floor ? record_of(leader) : nullptr;
  const std::optional<std::size_t> index = result_of_[task];
  if (floor == nullptr || !index || results_.records[*index].floor_ratio()) return;
  compare_with_floor(results_.records[*index], *floor);
}

Results Agenda::close() {
  // A floor that ran again has come after some of its cases.
  for (std::size_t task = 0; task < tasks_.size(); ++task) give_ratios(task);
  // An earlier run with results of other cases was of another sweep, which may still lack some.
  const auto measured = std::ranges::count(results_.records, false, &Record::is_profiled);
  const bool is_whole = std::cmp_equal(finished_, measured);
  if (is_complete()) {
    for (Run& run : std::span(results_.runs).subspan(is_whole ? 0 : first_run_)) {
      run.stopped_early = false;
    }
  }
  drop_idle_runs();
  if (!is_complete()) results_.runs.back().stopped_early = true;

  std::vector<Record> ordered;
  ordered.reserve(results_.records.size());
  std::vector<bool> placed(results_.records.size());
  for (const std::optional<std::size_t> index : result_of_) {
    if (!index) continue;
    ordered.push_back(std::move(results_.records[*index]));
    placed[*index] = true;
  }
  // The others go last, where they are still behind their floors.
  for (std::size_t index = 0; index < placed.size(); ++index) {
    if (!placed[index]) ordered.push_back(std::move(results_.records[index]));
  }
  return {std::move(results_.runs), std::move(ordered)};
}

/// Without any result they all stay, since a results file needs a run.
void Agenda::drop_idle_runs() {
  if (results_.records.empty()) return;
  std::map<std::size_t, std::size_t> new_index;
  for (const Record& record : results_.records) new_index[record.run];
  std::vector<Run> runs;
  for (auto& [old_index, index] : new_index) {
    index = runs.size();
    runs.push_back(std::move(results_.runs.at(old_index)));
  }
  results_.runs = std::move(runs);
  for (Record& record : results_.records) record.run = new_index[record.run];
}

}  // namespace gpumalloc::driver
