#include "apps/gpumalloc-bench/cases/grid.hpp"
#include "apps/gpumalloc-bench/commands/commands.hpp"
#include "apps/gpumalloc-bench/commands/measuring.hpp"
#include "apps/gpumalloc-bench/support/console.hpp"
#include "apps/gpumalloc-bench/support/errors.hpp"
#include "apps/gpumalloc-bench/support/signals.hpp"

namespace gpumalloc::driver {
namespace {

void give_notices(const RunCommand& command, const Grid& grid) {
  if (command.jobs.quiet) return;
  for (const std::string& summary : grid.choices().summaries()) notify(summary);
  for (const std::string& notice : grid.choices().notices()) notify(notice);
  if (command.jobs.supervision.profile && command.sampling.samples) {
    notify("--samples is ignored: --profile takes one");
  }
}

}  // namespace

int execute(const bench::Registry& registry, const RunCommand& command) {
  const bool profile = command.jobs.supervision.profile;
  const Grid grid(registry, command.axes.empty() ? default_comparison() : command.axes, profile);
  Outputs outputs(command.outputs, grid.choices().input_paths(),
                  command.dry_run ? Outputs::Claim::none : Outputs::Claim::lock);
  // A case in this process could not notice a deferred one.
  if (!profile) defer_interrupts();
  Crew crew(registry, command.jobs.supervision, command.devices);
  const simt::DeviceInfo& device = crew.devices().front();
  Effort effort = command.effort();
  if (profile) effort.stated.clear();
  Agenda agenda(tasks_of(grid.cases(device, command.jobs.seed), effort));
  // Only now, so that bad input gets one line.
  crew.warn_of_fallback();
  give_notices(command, grid);
  if (command.dry_run) {
    list_tasks(agenda);
    return exit_code::success;
  }

  const auto style = command.jobs.quiet ? Progress::Style::none : Progress::Style::bar;
  return measure_and_write(agenda, crew, describe_run(command, device), outputs, style);
}

}  // namespace gpumalloc::driver
