#include "apps/gpumalloc-bench/input/sweep.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <map>
#include <set>
#include <string_view>
#include <utility>

#include "apps/gpumalloc-bench/axes/file_axes.hpp"
#include "apps/gpumalloc-bench/axes/names.hpp"
#include "apps/gpumalloc-bench/axes/values.hpp"
#include "apps/gpumalloc-bench/input/settings.hpp"
#include "apps/gpumalloc-bench/support/build.hpp"
#include "apps/gpumalloc-bench/support/errors.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

// Of all the grids, each with the defaults and its series written out. These cost time and memory
// even where they make no case.
constexpr std::size_t most_values = 5'000'000;
constexpr std::size_t most_characters = 50'000'000;

/// Two ways to say one thing. The first, if given, also overrides the second in the layers below.
constexpr std::array<std::pair<std::string_view, std::string_view>, 6> rivals{{
    {"size", histogram_axis},
    {histogram_axis, "size"},
    {"threads", "blocks-per-sm"},
    {"blocks-per-sm", "threads"},
    {"max-time", "samples"},
    {"max-noise", "samples"},
}};

Entries overlay(const std::vector<const Entries*>& layers) {
  Entries in_force;
  for (const Entries* layer : layers) {
    for (const auto& [given, beaten] : rivals) {
      const auto entry = layer->find(given);
      // With `none`, the threads are still needed.
      if (entry == layer->end() || lists_word(entry->second.text, "none")) continue;
      in_force.erase(std::string(beaten));
    }
    for (const auto& [name, entry] : *layer) in_force[name] = entry;
  }
  return in_force;
}

/// The last value of each key that is in a layer, and yet not in force.
Entries overridden_in(const std::vector<const Entries*>& layers, const Entries& in_force) {
  Entries overridden;
  for (const Entries* layer : layers) {
    for (const auto& [name, entry] : *layer) {
      if (!in_force.contains(name)) overridden[name] = entry;
    }
  }
  return overridden;
}

std::string flag_for(std::string_view name, const Entry& entry) {
  return entry.place.empty() ? formatted("--{}", name) : entry.place;
}

RunCommand read_settings(const Entries& entries) {
  RunCommand run;
  for (const Setting& setting : settings_of(run)) {
    const auto entry = entries.find(setting.name);
    if (entry == entries.end()) continue;
    setting.read(flag_for(setting.name, entry->second), entry->second.text);
  }
  return run;
}

Axes axes_of(const Entries& entries) {
  Axes axes;
  for (const auto& [name, entry] : entries) axes[name] = entry.text;
  RunCommand unused;
  for (const Setting& setting : settings_of(unused)) axes.erase(setting.name);
  axes.erase(std::string(exclude_key));
  return axes;
}

struct NamedBackends {
  std::vector<const bench::Backend*> built;
  std::vector<std::string> unbuilt;
};

/// A file is meant for any build, so it may name a built-in backend that this one lacks.
NamedBackends find_any_backends(const bench::Registry& registry, std::string_view name,
                                const Entry& entry) {
  std::vector<std::string_view> names;
  std::vector<std::string_view> not_in_all;
  for (const bench::Backend& backend : registry.backends) {
    names.push_back(backend.info.name);
    if (backend.info.is_floor) not_in_all.push_back(backend.info.name);
  }
  for (const std::string_view built_in : built_in_backends()) {
    if (std::ranges::count(names, built_in) > 0) continue;
    names.push_back(built_in);
    not_in_all.push_back(built_in);
  }
  NamedBackends found;
  for (const std::size_t index : find_names(flag_for(name, entry), entry.text, names, not_in_all)) {
    if (index < registry.backends.size()) {
      found.built.push_back(&registry.backends[index]);
    } else {
      found.unbuilt.emplace_back(names[index]);
    }
  }
  return found;
}

/// The option that a grid's error or notice starts with, if it is about one.
std::string_view subject_of(std::string_view message) {
  const std::size_t end = message.find_first_of(": ");
  return message.starts_with("--") ? message.substr(2, end - 2) : "";
}

/// Says where in the file a grid's complaint comes from.
template <class Action>
auto in_section(const SweepFile::Section& section, const Action& action) {
  try {
    return action();
  } catch (const UsageError& error) {
    const std::string_view message = error.what();
    const auto entry = section.entries.find(subject_of(message));
    if (entry == section.entries.end()) throw UsageError(section.place, message);
    if (entry->second.place.empty()) throw;
    throw UsageError(entry->second.place, message.substr(message.find(": ") + 2));
  }
}

void require_at_most(std::size_t most, std::size_t count, std::string_view things,
                     const SweepFile::Section& grid) {
  if (count <= most) return;
  throw UsageError(grid.place, formatted("the grids up to this one make {} {}; the most is {}",
                                         count, things, most));
}

/// What the grids so far come to.
class Totals {
 public:
  void add(const Grid& grid, const std::vector<const Entries*>& layers,
           const simt::DeviceInfo& device) {
    const Grid::Count count = grid.is_empty() ? Grid::Count{} : grid.check_count(device);
    cases_ += count.cases;
    bins_ += count.bins;
    std::size_t commas = 0;
    for (const Entries* layer : layers) {
      for (const auto& [name, entry] : *layer) {
        characters_ += entry.text.size();
        commas += static_cast<std::size_t>(std::ranges::count(entry.text, ','));
      }
    }
    values_ += std::max(commas, grid.choices().values_read());
  }

  void check(const SweepFile::Section& last) const {
    require_at_most(most_cases_with_repeats, cases_, "cases with repeats", last);
    require_at_most(most_bins_in_all * most_cases_with_repeats / most_cases, bins_,
                    "bins of histograms in their results", last);
    require_at_most(most_values, values_, "values, each with the defaults", last);
    require_at_most(most_characters, characters_, "characters, each with the defaults", last);
  }

 private:
  std::size_t cases_ = 0;
  std::size_t bins_ = 0;
  std::size_t values_ = 0;
  std::size_t characters_ = 0;
};

}  // namespace

Sweep::Sweep(const bench::Registry& registry, const SweepCommand& command)
    : registry_(registry), path_(command.path) {
  const SweepFile file = read_sweep_file(registry, path_);
  Entries typed;
  for (const auto& [name, text] : command.overrides) typed[name] = {text, ""};

  options_ = read_settings(overlay({&file.defaults, &typed}));
  options_.argv = command.argv;
  // Counted as they are read, so that a file far past a limit is refused at once. The device is not
  // open yet, and only a heap's size depends on more than its executor.
  const simt::DeviceInfo any_device{
      .executor = options_.jobs.supervision.executor.value_or(simt::Executor::gpu),
      .memory_bytes = std::numeric_limits<std::size_t>::max()};
  Totals totals;
  for (const SweepFile::Section& grid : file.grids) {
    const std::vector<const Entries*> layers{&file.defaults, &grid.entries, &typed};
    add_part(grid, layers);
    const Part& part = parts_.back();
    in_section(part.source, [&] { totals.add(part.grid, layers, any_device); });
    totals.check(grid);
  }
  gather_notices(file);
}

void Sweep::add_part(const SweepFile::Section& source, const std::vector<const Entries*>& layers) {
  const Entries entries = overlay(layers);
  const RunCommand settings = read_settings(entries);
  Part part{{entries, source.place},
            grid_of({entries, source.place}, axes_of(overridden_in(layers, entries))),
            settings.jobs.seed,
            settings.effort()};
  // These add up, so that leaving out one more does not bring back what a grid cannot run.
  for (const Entries* layer : layers) {
    const auto entry = layer->find(exclude_key);
    if (entry == layer->end()) continue;
    for (const auto* backend : find_any_backends(registry_, exclude_key, entry->second).built) {
      if (backend->info.is_floor) {
        throw UsageError(flag_for(exclude_key, entry->second), "the floor cannot be left out");
      }
      part.grid.leave_out(backend);
    }
  }
  parts_.push_back(std::move(part));
}

Grid Sweep::grid_of(const SweepFile::Section& section, const Axes& overridden) {
  Axes axes = axes_of(section.entries);
  const auto make = [&] {
    return Grid(registry_, Choices(registry_, axes, overridden, &files_read_));
  };
  const auto named = section.entries.find("allocator");
  if (named == section.entries.end() || named->second.place.empty()) {
    return in_section(section, make);
  }
  const NamedBackends backends = find_any_backends(registry_, named->first, named->second);
  for (const std::string& name : backends.unbuilt) {
    note(formatted("this build has no {}, so its cases are left out", name));
  }
  axes.erase(named->first);
  Grid grid = in_section(section, make);
  grid.set_backends(backends.built);
  return grid;
}

/// A default or an override need not suit every grid, but is a mistake if it suits none.
void Sweep::gather_notices(const SweepFile& file) {
  std::map<std::string, std::size_t> grids_with;
  for (std::size_t index = 0; index < parts_.size(); ++index) {
    const Part& part = parts_[index];
    for (const std::string& summary : part.grid.choices().summaries()) note(summary);
    for (const std::string& notice : part.grid.choices().notices()) {
      const std::string_view key = subject_of(notice);
      const auto entry = part.source.entries.find(key);
      const bool is_own = file.grids[index].entries.contains(key) &&
                          entry != part.source.entries.end() && !entry->second.place.empty();
      if (is_own) {
        notices_.push_back(entry->second.place + notice.substr(key.size() + 2));
      } else if (++grids_with[notice] == parts_.size()) {
        notices_.push_back(notice);
      }
    }
  }
}

void Sweep::note(const std::string& notice) {
  if (noted_.insert(notice).second) notices_.push_back(notice);
}

std::vector<Task> Sweep::tasks(const simt::DeviceInfo& device) const {
  TaskUnion all;
  for (const Part& part : parts_) {
    if (part.grid.is_empty()) continue;
    const auto cases = [&] { return part.grid.cases(device, part.seed); };
    all.add(tasks_of(in_section(part.source, cases), part.effort));
    require_at_most(most_cases, all.size(), "cases", part.source);
  }
  if (all.size() == 0) {
    throw UsageError(path_,
                     "no case is left: every backend is excluded, not in this build, or a "
                     "floor that these workloads lack; name another with --allocator");
  }
  return all.take();
}

std::vector<std::string> Sweep::input_paths() const {
  std::vector<std::string> paths{path_};
  std::set<std::string> seen;
  for (const Part& part : parts_) {
    for (std::string& path : part.grid.choices().input_paths()) {
      if (seen.insert(path).second) paths.push_back(std::move(path));
    }
  }
  return paths;
}

}  // namespace gpumalloc::driver
