#include "apps/gpumalloc-bench/run/resume.hpp"

#include <filesystem>
#include <set>
#include "apps/gpumalloc-bench/results/reader.hpp"
#include "apps/gpumalloc-bench/run/case_result.hpp"
#include "apps/gpumalloc-bench/support/errors.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

void require_alike(const Run& earlier, const Run& present, const std::string& path) {
  const auto require = [&](std::string_view what, const std::string& was, const std::string& is) {
    if (was == is && !earlier.binary_hash.empty()) return;
    throw UsageError("--resume", fmt::format("'{}' is from another {}: {}, and this is {}; give "
                                             "another --json, or leave out --resume",
                                             path, what, was, is));
  };
  const auto build_of = [](const Run& run) {
    return fmt::format("{}{}{}, binary {}", run.version, run.commit.empty() ? "" : " at ",
                       run.commit, run.binary_hash.empty() ? "unknown" : run.binary_hash);
  };
  const auto device_of = [](const Run& run) {
    return fmt::format("{} as a {}", run.kind().text(), executor_name(run.executor));
  };
  require("build", build_of(earlier), build_of(present));
  require("kind of device", device_of(earlier), device_of(present));
}

bool takes_same_samples(const bench::Sampling& a, const bench::Sampling& b) {
  if (a.samples || b.samples) return a.samples == b.samples;
  return a.max_noise == b.max_noise && a.max_seconds == b.max_seconds;
}

/// What a sweep asks for now.
class Wanted {
 public:
  Wanted(std::span<const Task> tasks, simt::Executor executor) : executor_(executor) {
    for (const Task& task : tasks) {
      const Result planned = describe_case(task.spec);
      limits_.emplace(planned.identity(), &task.limits);
      for (const Input& input : planned.inputs) {
        if (digests_.insert(planned.param(input.name)).second)
          files_.emplace(input.name, resolved(input.path));
      }
    }
  }

  /// Empty if the result stands.
  [[nodiscard]] std::string objection_to(const Result& result) const {
    if (result.profiled) return "";
    const auto wanted = limits_.find(result.identity());
    if (wanted == limits_.end()) return objection_to_inputs(result);
    if (result.status == status::out_of_memory) return "that lacked memory";
    Entries stated;
    for (const auto& [name, text] : result.effort)
      stated[name] = {text, "a stored result's " + name};
    const SamplingLimits then = read_limits(stated);
    const SamplingLimits& now = *wanted->second;
    if (!takes_same_samples(then.sampling, now.sampling) ||
        then.processes_on(executor_) != now.processes_on(executor_)) {
      return "with other --samples, --max-noise, --max-time or --processes";
    }
    const bool has_longer = now.timeout_seconds > then.timeout_seconds;
    return result.status == status::timeout && has_longer ? "that had a shorter --timeout" : "";
  }

 private:
  static std::filesystem::path resolved(const std::string& path) {
    std::error_code missing;
    return std::filesystem::canonical(path, missing);
  }

  [[nodiscard]] std::string objection_to_inputs(const Result& result) const {
    for (const Input& input : result.inputs) {
      if (!digests_.contains(result.param(input.name)) &&
          files_.contains({input.name, resolved(input.path)})) {
        return fmt::format("from before '{}' was changed", input.path);
      }
    }
    return "";
  }

  simt::Executor executor_;
  std::map<std::string, const SamplingLimits*> limits_;
  std::set<std::optional<std::string>> digests_;
  std::set<std::pair<std::string, std::filesystem::path>> files_;  ///< With their params' names.
};

}  // namespace

EarlierResults read_earlier_results(const std::string& path, const Run& present,
                                    std::span<const Task> tasks) {
  if (!std::filesystem::exists(path) || std::filesystem::is_empty(path)) return {};
  bool was_cut_short = false;
  EarlierResults earlier{read_results(path, {.was_cut_short = &was_cut_short})};
  if (was_cut_short) {
    earlier.losses.push_back(fmt::format("'{}' was cut short; its {} whole results are kept", path,
                                         earlier.file.results.size()));
  }
  if (earlier.file.results.empty()) return earlier;
  for (const Run& run : earlier.file.runs) require_alike(run, present, path);

  const Wanted wanted(tasks, present.executor);
  std::map<std::string, std::size_t> outdated;
  std::vector<std::size_t> current;
  for (const Result& result : earlier.file.results) {
    const std::string objection = wanted.objection_to(result);
    if (objection.empty()) {
      current.push_back(result.id);
    } else {
      ++outdated[objection];
    }
  }
  earlier.file.select(current);
  for (const auto& [objection, count] : outdated) {
    earlier.losses.push_back(fmt::format("outdated, and to be measured again: {} {}",
                                         counted(count, "result"), objection));
  }
  return earlier;
}

}  // namespace gpumalloc::driver
