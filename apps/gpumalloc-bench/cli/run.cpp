#include "apps/gpumalloc-bench/cli/commands.hpp"
#include "apps/gpumalloc-bench/cli/measuring.hpp"
#include "apps/gpumalloc-bench/cli/options.hpp"
#include "apps/gpumalloc-bench/cli/sweep_file.hpp"
#include "apps/gpumalloc-bench/run/resume.hpp"
#include "apps/gpumalloc-bench/run/sampler.hpp"
#include "apps/gpumalloc-bench/support/signals.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

// `run` and `sweep`.
namespace gpumalloc::driver {
namespace {

Shard read_shard(const Entry& entry) {
  const auto parts = split(entry.text, '/');
  if (parts.size() != 2)
    throw UsageError(entry.place, fmt::format("'{}' is not I/N, such as 0/4", entry.text));
  const std::uint64_t count = parse_count({std::string(parts[1]), entry.place}, 1, most_cases);
  const std::uint64_t index = parse_count({std::string(parts[0]), entry.place}, 0, most_cases);
  if (index < count) return {index, count};
  throw UsageError(entry.place, fmt::format("there is no shard {}; they are numbered from 0 to {}",
                                            index, count - 1));
}

void describe_start(const Plan& plan, const TaskList& list) {
  std::ranges::for_each(plan.notices(), notify);
  if (list.tasks().empty()) notify("this shard has no cases: there are more shards than groups");
  if (list.so_far().results.empty()) return;
  const std::size_t others = list.so_far().results.size() - list.finished();
  notify(
      fmt::format("resuming: {} of {} cases are finished{}", list.finished(), list.tasks().size(),
                  others > 0 ? fmt::format("; {} results of other cases are kept", others) : ""));
}

/// `for_cpu`, if given, takes the place of the sweep on the CPU executor.
int measure(const Invocation& call, const Sweep& sweep, const Sweep* for_cpu = nullptr) {
  const Shard shard = read_shard(call.options.get_or("shard", "0/1"));
  const Plan plan(call.registry, sweep, call.options);
  const Entries& options = plan.options();
  const bool is_dry = options.contains("dry-run");
  const bool resumes = options.contains("resume");
  Outputs outputs(read_outputs(options), plan.input_paths(), !is_dry);
  Destination* const json = outputs.json_file();
  if (resumes && json == nullptr)
    throw UsageError("--resume", "needs --json with the path of a file");

  // A case in this process could not notice a deferred one.
  if (!options.contains("profile")) defer_interrupts();
  WorkerPool pool(call.registry, options);
  const Run run = describe_run(call, pool.devices.front());
  std::vector<Task> tasks =
      for_cpu != nullptr && run.executor == simt::Executor::cpu
          ? Plan(call.registry, *for_cpu, call.options).tasks(pool.devices.front())
          : plan.tasks(pool.devices.front());
  EarlierResults earlier;
  if (resumes) earlier = read_earlier_results(json->request().path, run, tasks);
  earlier.file.declare(bench::all_metrics(call.registry.workloads));
  TaskList list(share_of(std::move(tasks), shard), std::move(earlier.file));

  // Only now, so that bad input gets one line.
  pool.samplers.front()->first().warn_of_fallback();
  std::ranges::for_each(earlier.losses, notify);
  Progress::Style style = Progress::Style::none;
  if (!options.contains("quiet")) {
    style = sweep.path.empty() ? Progress::Style::bar : Progress::Style::bar_or_lines;
    describe_start(plan, list);
    if (!sweep.path.empty() && json == nullptr && !is_dry)
      notify("without a file for --json, a sweep that is killed cannot be resumed");
  }
  if (is_dry) {
    for (std::size_t task = 0; task < list.tasks().size(); ++task) {
      if (list.result_of(task) == nullptr) print(case_arguments(list.tasks()[task].spec) + '\n');
    }
    return exit_code::success;
  }
  if (resumes && earlier.losses.empty()) json->take_over();
  const auto on_worker = [&](std::size_t device, const Task& task, const auto& heartbeat) {
    return pool.samplers[device]->measure(task, heartbeat);
  };
  return run_and_write(list, {pool.devices, on_worker}, run, outputs, style);
}

}  // namespace

int run_command(const Invocation& call) {
  const auto is_given_axis = [&](const OptionSpec& option) {
    return !option.axes_heading.empty() && option.name != "seed" &&
           call.options.contains(option.name);
  };
  if (std::ranges::any_of(options_of(call.registry, "run"), is_given_axis))
    return measure(call, {});
  Sweep comparison;
  // The built-in heap takes seconds a round from 1 KiB up.
  comparison.defaults["size"].text = "16,64,256";
  comparison.defaults["mode"].text = "per-thread,per-warp,per-block,async";
  // What can be known without a GPU: whether each mode works, and how much of a heap can be used.
  Sweep checks;
  checks.grids.resize(2);
  checks.grids[0].options["mode"] = comparison.defaults["mode"];
  checks.grids[1].options["workload"].text = "capacity";
  return measure(call, comparison, &checks);
}

int sweep_command(const Invocation& call) {
  if (call.paths.empty() || call.paths.front().empty())
    throw UsageError("sweep", "needs a sweep file");
  if (call.paths.size() > 1) {
    throw UsageError("sweep", fmt::format("takes one file, not '{}' and '{}'; a list takes commas",
                                          call.paths[0], call.paths[1]));
  }
  return measure(call, read_sweep_file(call.registry, call.paths.front()));
}

}  // namespace gpumalloc::driver
