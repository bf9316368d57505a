#pragma once

#include <functional>

#include "apps/gpumalloc-bench/input/command_line.hpp"
#include "apps/gpumalloc-bench/report/outputs.hpp"
#include "apps/gpumalloc-bench/schedule/agenda.hpp"

// What `run` and `sweep` share.
namespace gpumalloc::driver {

Run describe_run(const RunCommand& command, const simt::DeviceInfo& device);

/// Prints the options that run each unfinished task.
void list_tasks(const Agenda& agenda);

/// Calls `measure`, and writes what has finished however that ends. Returns the exit code.
int measure_and_write(Agenda& agenda, const Outputs& outputs, const std::function<void()>& measure);

}  // namespace gpumalloc::driver
