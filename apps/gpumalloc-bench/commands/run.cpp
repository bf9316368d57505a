#include <algorithm>
#include <array>
#include <ctime>
#include <exception>
#include <filesystem>
#include <optional>
#include <span>
#include <stdexcept>

#include "apps/gpumalloc-bench/commands/commands.hpp"
#include "apps/gpumalloc-bench/report/outputs.hpp"
#include "apps/gpumalloc-bench/report/progress.hpp"
#include "apps/gpumalloc-bench/report/record.hpp"
#include "apps/gpumalloc-bench/supervision/supervisor.hpp"
#include "apps/gpumalloc-bench/support/build.hpp"
#include "apps/gpumalloc-bench/support/console.hpp"
#include "apps/gpumalloc-bench/support/errors.hpp"
#include "apps/gpumalloc-bench/support/signals.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

std::string utc_now() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  if (::gmtime_r(&now, &parts) == nullptr) throw std::runtime_error("the clock is out of range");
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", &parts)};
}

Run describe_run(const RunCommand& command, const simt::DeviceInfo& device) {
  return {std::string(version()), std::string(commit()),
          binary_hash(),          utc_now(),
          command.argv,           device};
}

void give_notices(const RunCommand& command, const Grid& grid) {
  if (command.jobs.quiet) return;
  for (const std::string& notice : grid.notices()) notify(notice);
  if (command.jobs.supervision.profile) {
    if (command.sampling.samples) notify("--samples is ignored: --profile takes one");
  } else if (!command.sampling.samples &&
             command.sampling.max_seconds >= command.jobs.supervision.timeout_seconds) {
    notify("--timeout is not above --max-time, so a case that is merely noisy will time out");
  }
}

void protect_inputs(const RunCommand& command, const Grid& grid) {
  for (const std::string& input : grid.input_paths()) {
    for (const OutputRequest& output : command.outputs) {
      std::error_code missing;
      if (std::filesystem::equivalent(input, output.path, missing)) {
        throw UsageError(output.flag, formatted("'{}' is an input of this run", output.path));
      }
    }
  }
}

void list_cases(std::span<const bench::Case> cases) {
  std::string lines;
  for (const bench::Case& spec : cases) lines += case_arguments(spec) + '\n';
  print(lines);
}

/// Appends as it goes, so that an exception leaves the finished cases in `records`.
void measure(const RunCommand& command, std::span<const bench::Case> cases, Supervisor& supervisor,
             std::vector<Record>& records) {
  ProgressBar progress(cases.size(), !command.jobs.quiet);
  std::optional<std::size_t> latest_floor;
  for (const bench::Case& spec : cases) {
    progress.advance(records.size(), case_arguments(spec));
    auto outcome = supervisor.run(spec, command.sampling, [&] { progress.draw(); });

    if (spec.backend->info.is_floor) latest_floor = records.size();
    Record& record = records.emplace_back(make_record(spec, std::move(outcome)));
    if (latest_floor) compare_with_floor(record, records[*latest_floor]);
    if (is_failure(record.status) && !command.jobs.quiet) {
      progress.erase();
      notify(formatted("{}: {}: {}", status_name(record.status), case_arguments(spec),
                       record.message));
    }
  }
}

}  // namespace

int execute(const bench::Registry& registry, const RunCommand& command) {
  const bool profile = command.jobs.supervision.profile;
  const Grid grid(registry, command.axes.empty() ? default_comparison() : command.axes, profile);
  protect_inputs(command, grid);
  const Outputs outputs(command.outputs);
  // A case in this process could not notice a deferred one.
  if (!profile) defer_interrupts();
  Supervisor supervisor(registry, command.jobs.supervision);
  const std::vector<bench::Case> cases = grid.cases(supervisor.device(), command.jobs.seed);
  // Only now, so that bad input gets one line.
  supervisor.warn_of_fallback();
  give_notices(command, grid);
  if (command.dry_run) {
    list_cases(cases);
    return exit_code::success;
  }

  Results results{{describe_run(command, supervisor.device())}, {}};
  int code = exit_code::success;
  const auto stop_early = [&](const std::exception& cause, int code_for_cause) {
    notify(formatted("{}; keeping the {} of {} cases that finished", cause.what(),
                     results.records.size(), cases.size()));
    results.runs.front().stopped_early = true;
    code = code_for_cause;
  };
  try {
    measure(command, cases, supervisor, results.records);
    if (std::ranges::any_of(results.records, is_failure, &Record::status)) {
      code = exit_code::case_failed;
    }
  } catch (const Interrupted& interruption) {
    stop_early(interruption, exit_code::interrupted + interruption.signal);
  } catch (const std::exception& error) {
    stop_early(error, exit_code::driver_failed);
  }
  return outputs.write(results) ? code : exit_code::driver_failed;
}

}  // namespace gpumalloc::driver
