#include "apps/gpumalloc-bench/plan/plan.hpp"

#include <algorithm>
#include <limits>
#include "apps/gpumalloc-bench/support/errors.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

// Of all the grids, each with the defaults and its series written out. These cost time and memory
// even where they make no case.
constexpr std::size_t most_values = 5'000'000;
constexpr std::size_t most_characters = 50'000'000;

void require_at_most(std::size_t most, std::size_t count, std::string_view things,
                     const Grid& last) {
  if (count <= most) return;
  throw UsageError(last.place(), fmt::format("the grids up to this one make {} {}; the most is {}",
                                             count, things, most));
}

}  // namespace

Plan::Plan(const bench::Registry& registry, const Sweep& sweep, const Entries& typed)
    : path_(sweep.path), options_(overlay(std::array{&sweep.defaults, &typed})) {
  // Counted as they are read, so that a file far past a limit is refused at once. The device is not
  // open yet, but the counts do not depend on it.
  const simt::DeviceInfo any_device{.executor = simt::Executor::gpu,
                                    .memory_bytes = std::numeric_limits<std::size_t>::max()};
  Grid::Count total;
  std::size_t commas = 0;
  std::size_t characters = 0;
  for (const Sweep::Section& section : sweep.grids) {
    const std::array layers{&sweep.defaults, &section.options, &typed};
    const Grid& grid =
        grids_.emplace_back(registry, values_, layers, section.place, typed.contains("profile"));
    const Grid::Count count = grid.count(any_device);
    for (const Entries* layer : layers) {
      for (const auto& [name, entry] : *layer) {
        characters += entry.text.size();
        commas += static_cast<std::size_t>(std::ranges::count(entry.text, ','));
      }
    }
    require_at_most(most_cases_with_repeats, total.cases += count.cases, "cases with repeats",
                    grid);
    require_at_most(most_bins_in_all * most_cases_with_repeats / most_cases,
                    total.bins += count.bins, "bins of histograms in their results", grid);
    require_at_most(most_values, std::max(commas, values_.count()),
                    "values, each with the defaults", grid);
    require_at_most(most_characters, characters, "characters, each with the defaults", grid);
  }
  gather_notices(sweep, typed);
}

void Plan::gather_notices(const Sweep& sweep, const Entries& typed) {
  notices_ = values_.summaries();
  std::set<std::string> unbuilt;
  std::map<std::string, std::size_t> grids_with;
  for (std::size_t index = 0; index < grids_.size(); ++index) {
    for (const std::string& name : grids_[index].unbuilt_backends()) {
      if (unbuilt.insert(name).second)
        notices_.push_back(fmt::format("this build has no {}, so its cases are left out", name));
    }
    // A default or an override need not suit every grid, but is a mistake if it suits none.
    for (const auto& [name, reason] : grids_[index].ignored()) {
      const Entry* own = typed.contains(name) ? nullptr : sweep.grids[index].options.get(name);
      const std::string notice =
          fmt::format("{} is ignored: {}", own != nullptr ? own->place : "--" + name, reason);
      if (own != nullptr || ++grids_with[notice] == grids_.size()) notices_.push_back(notice);
    }
  }
}

std::vector<std::string> Plan::input_paths() const {
  std::vector<std::string> paths = values_.paths();
  if (!path_.empty()) paths.insert(paths.begin(), path_);
  return paths;
}

std::vector<Task> Plan::tasks(const simt::DeviceInfo& device) const {
  FloorGroups groups;
  for (const Grid& grid : grids_) {
    grid.add_cases(groups, device);
    require_at_most(most_cases, groups.size(), "cases", grid);
  }
  if (groups.size() == 0 && path_.empty())
    throw UsageError("--allocator", "names nothing that runs in these workloads");
  if (groups.size() == 0) {
    throw UsageError(path_,
                     "no case is left: every backend is excluded, not in this build, or a floor "
                     "that these workloads lack; name another with --allocator");
  }
  if (options_.contains("profile") && groups.size() != 1) {
    throw UsageError("--profile", fmt::format("takes one case, and these options make {}; name one "
                                              "allocator, and one value of each axis",
                                              groups.size()));
  }
  return groups.take();
}

}  // namespace gpumalloc::driver
