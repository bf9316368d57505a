#include "apps/gpumalloc-bench/schedule/plan.hpp"

#include <algorithm>
#include <iterator>

#include "bench/inputs/digest.hpp"

namespace gpumalloc::driver {

std::vector<Task> tasks_of(std::vector<bench::Case> cases, const Effort& effort) {
  std::vector<Task> tasks;
  tasks.reserve(cases.size());
  for (bench::Case& spec : cases) tasks.push_back({std::move(spec), effort});
  return tasks;
}

std::vector<Group> groups_of(std::span<const Task> tasks) {
  std::vector<Group> groups;
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    const bench::Case& spec = tasks[index].spec;
    const bench::Case* leader = groups.empty() ? nullptr : &tasks[groups.back().begin].spec;
    const bool follows = leader != nullptr && leader->backend->info.is_floor &&
                         leader->workload == spec.workload && !spec.backend->info.is_floor;
    if (!follows) groups.push_back({index});
    groups.back().end = index + 1;
  }
  return groups;
}

void TaskUnion::add(std::vector<Task> tasks) {
  for (const auto& [begin, end] : groups_of(tasks)) {
    const bench::Case& leader = tasks[begin].spec;
    const auto [entry, is_new] =
        row_of_.try_emplace({leader.workload, leader.params}, rows_.size());
    if (is_new) rows_.emplace_back();
    for (Task& task : std::span(tasks).subspan(begin, end - begin)) {
      const bench::Case& spec = task.spec;
      if (seen_.emplace(spec.backend, spec.mode, Setting(spec.workload, spec.params)).second) {
        rows_[entry->second].push_back(std::move(task));
      }
    }
  }
}

std::vector<Task> TaskUnion::take() {
  std::vector<Task> tasks;
  tasks.reserve(size());
  for (std::vector<Task>& row : rows_) std::ranges::move(row, std::back_inserter(tasks));
  *this = {};
  return tasks;
}

Dealer::Dealer(std::size_t hands) : held_(hands) {
  for (std::size_t hand = 0; hand < hands; ++hand) order_.insert(standing_of(hand));
}

std::size_t Dealer::deal(std::size_t cases) {
  const std::size_t hand = std::get<2>(*order_.begin());
  give(hand, cases);
  return hand;
}

void Dealer::give(std::size_t hand, std::size_t cases) {
  order_.erase(standing_of(hand));
  held_.at(hand) += cases;
  order_.insert(standing_of(hand));
}

Dealer::Standing Dealer::standing_of(std::size_t hand) const {
  // In strict turns, an axis with as many values as there are hands would give one of them all its
  // slowest cases. The first turn is in order, so that the hands left empty are the last.
  bench::Digest draw;
  draw.add(held_[hand]);
  draw.add(hand);
  return {held_[hand], held_[hand] == 0 ? 0 : draw.value(), hand};
}

std::vector<Task> share_of(std::vector<Task> tasks, Shard shard) {
  Dealer dealer(shard.count);
  std::vector<Task> share;
  for (const auto& [begin, end] : groups_of(tasks)) {
    if (dealer.deal(end - begin) != shard.index) continue;
    std::ranges::move(std::span(tasks).subspan(begin, end - begin), std::back_inserter(share));
  }
  return share;
}

}  // namespace gpumalloc::driver
