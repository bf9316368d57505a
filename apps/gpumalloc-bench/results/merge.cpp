#include "apps/gpumalloc-bench/results/merge.hpp"

#include <deque>
#include <future>
#include <set>
#include <thread>
#include <tuple>
#include "apps/gpumalloc-bench/results/json.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

constexpr std::size_t most_disagreements_shown = 20;

/// Equal for two copies of a measurement, whose ratios an earlier merge may have changed.
auto fingerprint(const Result& result) {
  std::map<std::string_view, double> figures(result.metrics.begin(), result.metrics.end());
  for (const Phase& phase : result.phases) figures[phase.name] = phase.median_us;
  return std::tuple(result.run, std::string_view(result.status), std::move(figures));
}

class Merger {
 public:
  explicit Merger(Keep keep) : keep_(keep) {}

  void add(ResultFile file, std::string_view name) {
    if (file.stopped_early()) note("{} stopped early, so some of its cases never ran", name);
    for (const auto& member : file.unknown.items()) {
      if (all_.unknown.contains(member.key()) && all_.unknown[member.key()] != member.value()) {
        note("the files differ in their key '{}': kept the last", member.key());
      }
      all_.unknown[member.key()] = member.value();
    }
    all_.declare(file.metrics);
    std::vector<std::size_t> new_runs;
    for (Run& run : file.runs) {
      const auto [known, is_new] = run_indices_.try_emplace(json_text(run), all_.runs.size());
      if (is_new) all_.runs.push_back(std::move(run));
      new_runs.push_back(known->second);
    }
    const std::size_t first = all_.results.size();
    for (Result& result : file.results) {
      result.id += first;
      if (result.floor) *result.floor += first;
      result.run = new_runs.at(result.run);
      fates_.push_back({name, result.id, result.id});
      all_.results.push_back(std::move(result));
    }
  }

  Merged finish() {
    std::map<std::tuple<std::string, std::string_view, DeviceKind>, std::vector<std::size_t>> cases;
    for (const Result& result : all_.results) {
      cases[{result.identity(), result.revision(), all_.run_of(result).kind()}].push_back(
          result.id);
    }
    for (const auto& each : cases) {
      if (each.second.size() > 1) settle(each.second);
    }
    std::vector<std::size_t> order;
    for (Result& result : all_.results) {
      if (fates_[result.id].survivor != result.id) continue;
      order.push_back(result.id);
      follow_floor(result);
    }
    std::ranges::sort(order, {}, [&](std::size_t id) {
      const Result& result = all_.results[id];
      return std::tuple(fates_[result.floor.value_or(id)].place, result.floor.has_value(),
                        fates_[id].place);
    });
    all_.select(order);
    describe_repeats();
    describe_sources();
    return {std::move(all_), std::move(notices_)};
  }

 private:
  struct Fate {
    std::string_view file;
    std::size_t survivor = 0;  ///< The result that stands for this one, which may be itself.
    std::size_t place = 0;     ///< The first result that its survivor stands for.
  };

  template <class... Args>
  void note(fmt::format_string<Args...> pattern, Args&&... arguments) {
    notices_.push_back(fmt::format(pattern, std::forward<Args>(arguments)...));
  }

  /// The results of one case, in the order of the files.
  void settle(const std::vector<std::size_t>& repeats) {
    std::map<decltype(fingerprint({})), std::size_t> originals;
    for (const std::size_t id : repeats) {
      const auto original = originals.try_emplace(fingerprint(all_.results[id]), id).first;
      fates_[id].survivor = fates_[id].place = original->second;
    }
    copies_ += repeats.size() - originals.size();
    if (originals.size() == 1) return;
    ++(all_.results[repeats.front()].is_floor() ? repeated_floors_ : repeated_cases_);
    if (keep_ == Keep::all) return;

    const Result& kept = all_.results[choose(repeats)];
    for (const std::size_t id : repeats) {
      const Result& result = all_.results[id];
      const bool is_copy = fates_[id].survivor != id;
      if (!is_copy && result.profiled && !kept.profiled) ++profiled_;
      if (!is_copy && result.status != kept.status &&
          ++disagreements_ <= most_disagreements_shown) {
        note("{}: kept {} from {}, and left out {} from {}", kept.identity(), kept.status,
             fates_[kept.id].file, result.status, fates_[id].file);
      }
      fates_[id].survivor = kept.id;
      fates_[id].place = repeats.front();
    }
  }

  [[nodiscard]] std::size_t choose(std::vector<std::size_t> repeats) const {
    if (keep_ == Keep::last) std::ranges::reverse(repeats);
    const bool one_ran = std::ranges::any_of(repeats, [&](std::size_t id) {
      return all_.results[id].is_ok() || all_.results[id].status == status::exhausted;
    });
    // A case that could not start says nothing new, a profiler's times are no measurement, and
    // ratios need a floor that has times. Format 1 calls a lack of memory `unsupported`.
    return *std::ranges::min_element(repeats, {}, [&](std::size_t id) {
      const Result& result = all_.results[id];
      const bool did_not_start = result.status == status::out_of_memory ||
                                 (one_ran && result.status == status::unsupported);
      return std::tuple(did_not_start, result.profiled, result.is_floor() && !result.is_ok());
    });
  }

  void follow_floor(Result& result) {
    if (!result.floor) return;
    const Result& own = all_.results[*result.floor];
    const Result& floor = all_.results[fates_[own.id].survivor];
    result.floor = floor.id;
    if (own.id == floor.id || fingerprint(own) == fingerprint(floor)) return;
    result.set_floor(&floor);
    if (result.floor_ratio()) ++rebased_;
  }

  void describe_repeats() {
    const char* rule =
        std::array{"the last", "the first", "all"}.at(static_cast<std::size_t>(keep_));
    if (disagreements_ > most_disagreements_shown) {
      note("and {} more whose statuses differ; --keep all leaves out none",
           disagreements_ - most_disagreements_shown);
    }
    if (copies_ > 0)
      note("left out {} seen twice, from the very same run", counted(copies_, "result"));
    if (repeated_cases_ > 0) {
      note("{} appeared more than once: kept {} of each (see --keep)",
           counted(repeated_cases_, "case"), rule);
    }
    if (repeated_floors_ > 0)
      note("{} appeared more than once: kept {} of each", counted(repeated_floors_, "floor"), rule);
    if (rebased_ > 0) note("worked out the ratios of {} again", counted(rebased_, "result"));
    if (profiled_ > 0) {
      note("left out {} of --profile, which never replaces a measurement",
           counted(profiled_, "result"));
    }
  }

  void describe_sources() {
    std::map<DeviceKind, std::size_t> by_device;
    std::set<std::string_view> builds;
    for (const Result& result : all_.results) {
      ++by_device[all_.run_of(result).kind()];
      builds.insert(all_.run_of(result).binary_hash);
    }
    if (builds.size() > 1) note("the results come from {} different builds", builds.size());
    if (by_device.size() < 2) return;
    std::vector<std::string> shares;
    shares.reserve(by_device.size());
    for (const auto& [device, count] : by_device)
      shares.push_back(fmt::format("{} from {}", count, device.text()));
    note("the devices differ, and their results stay apart: {}", join(shares, ", "));
  }

  Keep keep_;
  ResultFile all_;
  std::vector<Fate> fates_;  ///< By result.
  std::map<std::string, std::size_t> run_indices_;
  std::vector<std::string> notices_;
  std::size_t copies_ = 0;
  std::size_t repeated_floors_ = 0;
  std::size_t repeated_cases_ = 0;
  std::size_t rebased_ = 0;
  std::size_t profiled_ = 0;
  std::size_t disagreements_ = 0;
};

}  // namespace

Merged merge(std::span<const std::string> paths, const ReadOptions& options, Keep keep) {
  Merger merger(keep);
  std::deque<std::future<ResultFile>> reading;
  auto next = paths.begin();
  for (const std::string& path : paths) {
    while (next != paths.end() && reading.size() <= std::thread::hardware_concurrency())
      reading.push_back(std::async(std::launch::async, read_results, *next++, options));
    merger.add(reading.front().get(), path);
    reading.pop_front();
  }
  return merger.finish();
}

}  // namespace gpumalloc::driver
