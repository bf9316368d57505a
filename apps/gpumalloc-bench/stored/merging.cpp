#include "apps/gpumalloc-bench/stored/merging.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>
#include <span>
#include <tuple>

#include "apps/gpumalloc-bench/stored/floors.hpp"

namespace gpumalloc::driver {
namespace {

/// What the merge knows of one result. Indices count through all the files.
struct Entry {
  std::size_t file = 0;
  std::optional<std::size_t> floor;
  std::size_t survivor = 0;  ///< The result that stands for this one, which may be itself.
  std::size_t place = 0;     ///< The first result that its survivor stands for.
};

/// Equal for two copies of a measurement, whose ratios an earlier merge may have changed.
auto fingerprint(const StoredResult& result) {
  std::map<std::string_view, double> figures(result.metrics.begin(), result.metrics.end());
  for (const StoredPhase& phase : result.phases) figures[phase.name] = phase.median_us;
  return std::tuple(result.run, std::string_view(result.status), std::move(figures));
}

class Merger {
 public:
  explicit Merger(Survivor keep) : keep_(keep) {}

  void add(StoredResults file, std::size_t number) {
    for (auto& [name, value] : file.other_members) {
      std::string& held = all_.other_members[name];
      if (!held.empty() && held != value) merged_.contested_members.push_back(name);
      held = std::move(value);
    }
    const std::vector<std::optional<std::size_t>> floors = find_floors(file);
    std::vector<std::size_t> new_runs;
    for (StoredRun& run : file.runs) {
      const auto [known, is_new] = run_indices_.try_emplace(run.json, all_.runs.size());
      if (is_new) all_.runs.push_back(std::move(run));
      new_runs.push_back(known->second);
    }
    const std::size_t first = all_.results.size();
    for (std::size_t index = 0; index < floors.size(); ++index) {
      StoredResult& result = all_.results.emplace_back(std::move(file.results[index]));
      result.run = new_runs.at(result.run);
      Entry& entry =
          entries_.emplace_back(Entry{number, floors[index], first + index, first + index});
      if (entry.floor) *entry.floor += first;
    }
  }

  Merged finish() {
    settle_repeats();
    const std::vector<std::size_t> order = survivors_in_order();
    for (const std::size_t index : order) follow_floor(index);
    std::vector<StoredResult> kept;
    kept.reserve(order.size());
    for (const std::size_t index : order) kept.push_back(std::move(all_.results[index]));
    all_.results = std::move(kept);
    merged_.stored = std::move(all_);
    return std::move(merged_);
  }

 private:
  void settle_repeats() {
    const auto case_of = [&](std::size_t index) {
      const StoredResult& result = all_.results[index];
      return std::tie(result.identity, result.revision, all_.device_of(result));
    };
    std::vector<std::size_t> indices(entries_.size());
    std::iota(indices.begin(), indices.end(), 0);
    std::ranges::sort(indices, {},
                      [&](std::size_t index) { return std::pair(case_of(index), index); });
    for (auto begin = indices.begin(); begin != indices.end();) {
      const auto end = std::find_if(begin + 1, indices.end(), [&](std::size_t index) {
        return case_of(index) != case_of(*begin);
      });
      if (end - begin > 1) settle({begin, end});
      begin = end;
    }
  }

  /// The results of one case, in the order of the files.
  void settle(std::span<const std::size_t> repeats) {
    std::map<decltype(fingerprint({})), std::size_t> originals;
    for (const std::size_t index : repeats) {
      const auto original = originals.try_emplace(fingerprint(all_.results[index]), index).first;
      entries_[index].survivor = entries_[index].place = original->second;
    }
    merged_.copies += repeats.size() - originals.size();
    if (originals.size() == 1) return;
    ++(is_floor(all_.results[repeats.front()]) ? merged_.repeated_floors : merged_.repeated_cases);
    if (keep_ == Survivor::all) return;

    const std::size_t survivor = choose(repeats);
    const StoredResult& kept = all_.results[survivor];
    for (const std::size_t index : repeats) {
      Entry& entry = entries_[index];
      const std::string& status = all_.results[index].status;
      if (entry.survivor == index && all_.results[index].is_profiled() && !kept.is_profiled()) {
        ++merged_.profiled;
      }
      if (entry.survivor == index && status != kept.status) {
        merged_.disagreements.push_back(
            {kept.identity, entries_[survivor].file, kept.status, entry.file, status});
      }
      entry.survivor = survivor;
      entry.place = repeats.front();
    }
  }

  [[nodiscard]] std::size_t choose(std::span<const std::size_t> repeats) const {
    std::vector<std::size_t> ranked(repeats.begin(), repeats.end());
    if (keep_ == Survivor::last) std::ranges::reverse(ranked);
    const bool one_ran = std::ranges::any_of(repeats, [&](std::size_t index) {
      return all_.results[index].is_ok() || all_.results[index].status == "exhausted";
    });
    // A case that could not start says nothing new, a profiler's times are no measurement, and
    // ratios need a floor that has times. Older files call a lack of memory `unsupported`.
    return *std::ranges::min_element(ranked, {}, [&](std::size_t index) {
      const StoredResult& result = all_.results[index];
      const bool did_not_start =
          result.status == "out-of-memory" || (one_ran && result.status == "unsupported");
      return std::tuple(did_not_start, result.is_profiled(), is_floor(result) && !result.is_ok());
    });
  }

  [[nodiscard]] std::vector<std::size_t> survivors_in_order() const {
    std::vector<std::size_t> order;
    for (std::size_t index = 0; index < entries_.size(); ++index) {
      if (entries_[index].survivor == index) order.push_back(index);
    }
    std::ranges::sort(order, {}, [&](std::size_t index) {
      const Entry& entry = entries_[index];
      return std::tuple(entries_[entry.floor.value_or(index)].place, entry.floor != index,
                        entry.place);
    });
    return order;
  }

  void follow_floor(std::size_t index) {
    const std::optional<std::size_t> own = entries_[index].floor;
    if (!own || entries_[*own].survivor == *own) return;
    const StoredResult& floor = all_.results[entries_[*own].survivor];
    if (fingerprint(floor) == fingerprint(all_.results[*own])) return;
    StoredResult& result = all_.results[index];
    rebase_ratios(result, floor);
    const auto has_ratio = [](const StoredPhase& phase) {
      return phase.new_floor_ratio.has_value();
    };
    if (std::ranges::any_of(result.phases, has_ratio)) ++merged_.rebased;
  }

  Survivor keep_;
  StoredResults all_;
  std::vector<Entry> entries_;
  std::map<std::string, std::size_t> run_indices_;
  Merged merged_;
};

}  // namespace

Merged merge(std::vector<StoredResults> files, Survivor keep) {
  Merger merger(keep);
  for (std::size_t number = 0; number < files.size(); ++number) {
    merger.add(std::move(files[number]), number);
  }
  return merger.finish();
}

}  // namespace gpumalloc::driver
