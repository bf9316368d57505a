#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "apps/gpumalloc-bench/commands/commands.hpp"
#include "apps/gpumalloc-bench/keeping/record_reader.hpp"
#include "apps/gpumalloc-bench/report/outputs.hpp"
#include "apps/gpumalloc-bench/report/write_results.hpp"
#include "apps/gpumalloc-bench/stored/merging.hpp"
#include "apps/gpumalloc-bench/stored/reader.hpp"
#include "apps/gpumalloc-bench/stored/writer.hpp"
#include "apps/gpumalloc-bench/support/console.hpp"
#include "apps/gpumalloc-bench/support/errors.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

using Notices = std::vector<std::string>;

constexpr std::size_t most_disagreements_shown = 20;

void describe_repeats(const MergeCommand& command, const Merged& merged, Notices& notices) {
  const char* rule = command.keep == Survivor::last ? "the last" : "the first";
  if (command.keep == Survivor::all) rule = "all";
  if (merged.copies > 0) {
    notices.push_back(formatted("left out {} seen twice, from the very same run",
                                counted(merged.copies, "result")));
  }
  if (merged.repeated_cases > 0) {
    notices.push_back(formatted("{} appeared more than once: kept {} of each (see --keep)",
                                counted(merged.repeated_cases, "case"), rule));
  }
  if (merged.repeated_floors > 0) {
    notices.push_back(formatted("{} appeared more than once: kept {} of each",
                                counted(merged.repeated_floors, "floor"), rule));
  }
  if (merged.rebased > 0) {
    notices.back() +=
        formatted(", and worked out the ratios of {} again", counted(merged.rebased, "result"));
  }
  if (merged.profiled > 0) {
    notices.push_back(formatted("left out {} of --profile, which never replaces a measurement",
                                counted(merged.profiled, "result")));
  }
  const std::size_t shown = std::min(merged.disagreements.size(), most_disagreements_shown);
  for (const Disagreement& each : std::span(merged.disagreements).first(shown)) {
    notices.push_back(formatted("{}: kept {} from {}, and left out {} from {}",
                                identity_text(each.identity), each.kept_status,
                                command.inputs.at(each.kept_file), each.dropped_status,
                                command.inputs.at(each.dropped_file)));
  }
  if (shown < merged.disagreements.size()) {
    notices.push_back(formatted("and {} more whose statuses differ; --keep all leaves out none",
                                merged.disagreements.size() - shown));
  }
  for (const std::string& name : merged.contested_members) {
    notices.push_back(formatted("the files differ in their key '{}': kept the last", name));
  }
}

void describe_sources(const StoredResults& stored, Notices& notices) {
  std::map<DeviceKind, std::size_t> by_device;
  std::set<std::string_view> builds;
  for (const StoredResult& result : stored.results) {
    ++by_device[stored.device_of(result)];
    builds.insert(stored.runs[result.run].binary_hash);
  }
  if (builds.size() > 1) {
    notices.push_back(formatted("the results come from {} different builds", builds.size()));
  }
  if (by_device.size() < 2) return;
  std::vector<std::string> shares;
  shares.reserve(by_device.size());
  for (const auto& [device, count] : by_device) {
    shares.push_back(formatted("{} from {}", count, kind_text(device)));
  }
  notices.push_back("the devices differ, and their results stay apart: " + join(shares, ", "));
}

/// Unlike the JSON, a table cannot pass on what this build does not understand.
Results records_of(const bench::Registry& registry, const StoredResults& stored,
                   const OutputRequest& table) {
  try {
    return read_records(registry, stored);
  } catch (const std::runtime_error& error) {
    throw UsageError(table.flag, formatted("this build can merge these files only into --json: {}",
                                           error.what()));
  }
}

bool write(const bench::Registry& registry, const MergeCommand& command, const Outputs& outputs,
           const StoredResults& stored) {
  const auto table = std::ranges::find_if(
      command.outputs, [](const OutputRequest& each) { return each.format != Format::json; });
  const Results results =
      table != command.outputs.end() ? records_of(registry, stored, *table) : Results{};
  return outputs.write([&](Format format) {
    return format == Format::json ? stored_json(stored) : render_results(results, format);
  });
}

}  // namespace

int execute(const bench::Registry& registry, const MergeCommand& command) {
  if (command.inputs.empty()) throw UsageError("merge", "needs the results files to join");
  if (command.outputs.empty()) throw UsageError("merge", "needs --json, --csv or --md");
  const Outputs outputs(command.outputs, command.inputs, Outputs::Claim::lock);

  Notices notices;
  std::vector<StoredResults> files;
  for (const std::string& path : command.inputs) {
    const StoredResults& file = files.emplace_back(read_results(path));
    if (file.stopped_early()) {
      notices.push_back(formatted("{} stopped early, so some of its cases never ran", path));
    }
  }
  const Merged merged = merge(std::move(files), command.keep);
  if (!write(registry, command, outputs, merged.stored)) return exit_code::driver_failed;

  describe_repeats(command, merged, notices);
  describe_sources(merged.stored, notices);
  notices.push_back(formatted("merged {}: {} of {}", counted(command.inputs.size(), "file"),
                              counted(merged.stored.results.size(), "result"),
                              counted(merged.stored.runs.size(), "run")));
  if (!command.quiet) std::ranges::for_each(notices, notify);
  return exit_code::success;
}

}  // namespace gpumalloc::driver
