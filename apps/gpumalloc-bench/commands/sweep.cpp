#include "apps/gpumalloc-bench/input/sweep.hpp"

#include <algorithm>
#include <utility>

#include "apps/gpumalloc-bench/commands/commands.hpp"
#include "apps/gpumalloc-bench/commands/measuring.hpp"
#include "apps/gpumalloc-bench/commands/resuming.hpp"
#include "apps/gpumalloc-bench/support/console.hpp"
#include "apps/gpumalloc-bench/support/errors.hpp"
#include "apps/gpumalloc-bench/support/signals.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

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
  Outputs outputs(options.outputs, sweep.input_paths(),
                  command.dry_run ? Outputs::Claim::none : Outputs::Claim::lock);
  Outputs::Output* const json = outputs.json_file();
  if (command.resume && json == nullptr) {
    throw UsageError("--resume", "needs --json with the path of a file");
  }
  defer_interrupts();

  Crew crew(registry, options.jobs.supervision, options.devices);
  const Run run = describe_run(options, crew.devices().front());
  std::vector<Task> tasks = sweep.tasks(run.device);
  EarlierResults earlier;
  if (command.resume) earlier = read_earlier_results(registry, json->request.path, run);
  const std::vector<std::string> outdated = drop_outdated(earlier, tasks);
  Agenda agenda(share_of(std::move(tasks), command.shard), std::move(earlier.results));
  // Only now, so that bad input gets one line.
  crew.warn_of_fallback();
  std::ranges::for_each(outdated, notify);
  give_notices(command, sweep, agenda, json != nullptr);
  if (command.dry_run) {
    list_tasks(agenda);
    return exit_code::success;
  }

  if (command.resume && outdated.empty()) json->destination.take_over();
  const auto style = command.quiet ? Progress::Style::none : Progress::Style::bar_or_lines;
  return measure_and_write(agenda, crew, run, outputs, style);
}

}  // namespace gpumalloc::driver
