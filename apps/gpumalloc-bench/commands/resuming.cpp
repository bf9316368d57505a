#include "apps/gpumalloc-bench/commands/resuming.hpp"

#include <filesystem>
#include <map>
#include <set>
#include <system_error>
#include <utility>

#include "apps/gpumalloc-bench/axes/values.hpp"
#include "apps/gpumalloc-bench/cases/identity.hpp"
#include "apps/gpumalloc-bench/input/settings.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

bool takes_same_samples(const bench::Sampling& a, const bench::Sampling& b) {
  if (a.samples || b.samples) return a.samples == b.samples;
  return a.max_noise == b.max_noise && a.max_seconds == b.max_seconds;
}

/// What a sweep asks for now.
class Wanted {
 public:
  explicit Wanted(std::span<const Task> tasks) {
    for (const Task& task : tasks) {
      efforts_.emplace(identity_of(task.spec), &task.effort);
      for (const auto& [name, value] : task.spec.params) {
        const std::string path = path_of(value);
        if (!path.empty() && digests_.insert(value_text(value)).second) {
          files_.emplace(name, resolved(path));
        }
      }
    }
  }

  /// Empty if the result stands.
  [[nodiscard]] std::string objection_to(const Record& record) const {
    if (record.is_profiled()) return "";
    const auto wanted = efforts_.find(identity_of(record));
    if (wanted == efforts_.end()) return objection_to_inputs(record);
    if (record.status == Status::out_of_memory) return "that lacked memory";
    const Effort& now = *wanted->second;
    const Effort then = now.stated == record.effort ? now : read_effort(record.effort);
    if (!takes_same_samples(then.sampling, now.sampling)) {
      return "with other --samples, --max-noise or --max-time";
    }
    const bool has_longer = now.timeout_seconds > then.timeout_seconds;
    return record.status == Status::timeout && has_longer ? "that had a shorter --timeout" : "";
  }

 private:
  static std::filesystem::path resolved(const std::string& path) {
    std::error_code missing;
    return std::filesystem::canonical(path, missing);
  }

  [[nodiscard]] std::string objection_to_inputs(const Record& record) const {
    for (const auto& [name, value] : record.params) {
      const std::string path = path_of(value);
      if (path.empty() || digests_.contains(value_text(value))) continue;
      if (files_.contains({name, resolved(path)})) {
        return formatted("from before '{}' was changed", path);
      }
    }
    return "";
  }

  std::map<CaseIdentity, const Effort*> efforts_;
  std::set<std::string> digests_;
  std::set<std::pair<std::string, std::filesystem::path>> files_;  ///< With their params' names.
};

}  // namespace

std::vector<std::string> drop_outdated(EarlierResults& earlier, std::span<const Task> tasks) {
  std::vector<Record>& records = earlier.results.records;
  if (records.empty()) return {};
  const Wanted wanted(tasks);
  std::map<std::string, std::size_t> counts;
  std::vector<bool> is_outdated;
  is_outdated.reserve(records.size());
  for (const Record& record : records) {
    const std::string objection = wanted.objection_to(record);
    is_outdated.push_back(!objection.empty());
    if (!objection.empty()) ++counts[objection];
  }

  std::vector<Record> current;
  for (std::size_t index = 0; index < records.size(); ++index) {
    if (is_outdated[index]) continue;
    Record& record = current.emplace_back(std::move(records[index]));
    const std::optional<std::size_t> floor = earlier.floors[index];
    if (!floor || !is_outdated[*floor]) continue;
    for (PhaseRecord& phase : record.phases) phase.floor_us = phase.stored_ratio = std::nullopt;
  }
  earlier = {{std::move(earlier.results.runs), std::move(current)}, {}};

  std::vector<std::string> lines;
  lines.reserve(counts.size());
  for (const auto& [objection, count] : counts) {
    lines.push_back(formatted("outdated, and to be measured again: {} {}", counted(count, "result"),
                              objection));
  }
  return lines;
}

}  // namespace gpumalloc::driver
