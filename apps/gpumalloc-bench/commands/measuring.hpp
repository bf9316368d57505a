#pragma once

#include "apps/gpumalloc-bench/input/command_line.hpp"
#include "apps/gpumalloc-bench/report/outputs.hpp"
#include "apps/gpumalloc-bench/report/progress.hpp"
#include "apps/gpumalloc-bench/schedule/agenda.hpp"
#include "apps/gpumalloc-bench/schedule/crew.hpp"

// What `run` and `sweep` share.
namespace gpumalloc::driver {

Run describe_run(const RunCommand& command, const simt::DeviceInfo& device);

/// Prints the options that run each unfinished task.
void list_tasks(const Agenda& agenda);

/// Runs the unfinished tasks, and adds each result to the JSON file as it comes. However that ends,
/// it writes what has finished to every output. Returns the exit code.
int measure_and_write(Agenda& agenda, Crew& crew, const Run& run, Outputs& outputs,
                      Progress::Style style);

}  // namespace gpumalloc::driver
