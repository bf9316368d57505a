#include "apps/gpumalloc-bench/input/sweep.hpp"

#include <filesystem>
#include <optional>
#include <stdexcept>
#include <system_error>
#include <utility>

#include "apps/gpumalloc-bench/commands/commands.hpp"
#include "apps/gpumalloc-bench/commands/measuring.hpp"
#include "apps/gpumalloc-bench/keeping/earlier_results.hpp"
#include "apps/gpumalloc-bench/keeping/growing_file.hpp"
#include "apps/gpumalloc-bench/schedule/campaign.hpp"
#include "apps/gpumalloc-bench/support/console.hpp"
#include "apps/gpumalloc-bench/support/errors.hpp"
#include "apps/gpumalloc-bench/support/signals.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

using Output = Outputs::Output;

std::runtime_error write_error(const Output& output, const std::system_error& cause) {
  return std::runtime_error(formatted("{}: cannot write '{}': {}", output.request.flag,
                                      output.request.path, cause.code().message()));
}

GrowingFile start_file(const Output& output, const Results& start, bool resumes) {
  const std::filesystem::path& path = output.destination.path();
  std::optional<std::filesystem::path> earlier;
  try {
    if (!resumes) earlier = set_aside(path);
    GrowingFile file(output.destination, start);
    if (earlier) {
      std::error_code no_permissions_here;
      std::filesystem::permissions(path, std::filesystem::status(*earlier).permissions(),
                                   no_permissions_here);
      notify(formatted("starting anew, without --resume; the earlier '{}' is kept as '{}'",
                       output.request.path, earlier->string()));
    }
    return file;
  } catch (const std::system_error& error) {
    if (earlier) std::filesystem::rename(*earlier, path);
    throw write_error(output, error);
  }
}

void give_notices(const SweepCommand& command, const Sweep& sweep, const Agenda& agenda,
                  bool has_file) {
  if (command.quiet) return;
  for (const std::string& notice : sweep.notices()) notify(notice);
  if (agenda.tasks().empty()) notify("this shard has no cases: there are more shards than groups");
  if (const std::size_t stored = agenda.so_far().records.size(); stored > 0) {
    const std::size_t others = stored - agenda.finished();
    notify(formatted("resuming: {} of {} cases are finished{}", agenda.finished(),
                     agenda.tasks().size(),
                     others > 0 ? formatted("; {} results of other cases are kept", others) : ""));
  }
  if (!has_file && !command.dry_run) {
    notify("without a file for --json, a sweep that is killed cannot be resumed");
  }
}

}  // namespace

int execute(const bench::Registry& registry, const SweepCommand& command) {
  const Sweep sweep(registry, command);
  const RunCommand& options = sweep.options();
  const Outputs outputs(options.outputs, sweep.input_paths(),
                        command.dry_run ? Outputs::Claim::none : Outputs::Claim::lock);
  const Output* const json = outputs.json_file();
  if (command.resume && json == nullptr) {
    throw UsageError("--resume", "needs --json with the path of a file");
  }
  defer_interrupts();

  Crew crew(registry, options.jobs.supervision, options.devices);
  const Run run = describe_run(options, crew.devices().front());
  std::vector<Task> tasks = share_of(sweep.tasks(run.device), command.shard);
  Agenda agenda(std::move(tasks), command.resume
                                      ? read_earlier_results(registry, json->request.path, run)
                                      : Results{});
  // Only now, so that bad input gets one line.
  crew.warn_of_fallback();
  give_notices(command, sweep, agenda, json != nullptr);
  if (command.dry_run) {
    list_tasks(agenda);
    return exit_code::success;
  }

  const auto shares = agenda.begin(run, crew.devices());
  std::optional<GrowingFile> file;
  if (json != nullptr && !(command.resume && agenda.is_complete())) {
    file = start_file(*json, agenda.so_far(), command.resume);
  }
  const auto keep = [&](const Record& record) {
    try {
      if (file) file->append(record);
    } catch (const std::system_error& error) {
      throw write_error(*json, error);
    }
  };
  const auto style = command.quiet ? Progress::Style::none : Progress::Style::bar_or_lines;
  return measure_and_write(agenda, outputs,
                           [&] { run_campaign(agenda, crew, shares, style, keep); });
}

}  // namespace gpumalloc::driver
