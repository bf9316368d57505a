#include <climits>
#include <csignal>
#include "apps/gpumalloc-bench/cli/commands.hpp"
#include "apps/gpumalloc-bench/plan/grid.hpp"
#include "apps/gpumalloc-bench/results/json.hpp"
#include "apps/gpumalloc-bench/run/supervisor.hpp"
#include "apps/gpumalloc-bench/support/signals.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

/// The first word of a check's line, and its message.
std::pair<std::string, std::string> finding_of(const Reply& reply) {
  if (const auto* failure = std::get_if<Failure>(&reply))
    return {is_failure(failure->status) ? failure->status : "skipped", failure->message};
  const auto& verdict = std::get<bench::Verdict>(reply);
  return {std::array{"passed", "failed", "skipped"}.at(static_cast<std::size_t>(verdict.outcome)),
          verdict.message};
}

}  // namespace

int verify_command(const Invocation& call) {
  const Entries& options = call.options;
  const std::vector backends = find_backends(call.registry, options.get_or("allocator", "all"));
  const auto floor = std::ranges::find_if(backends, [](auto* each) { return each->info.is_floor; });
  if (floor != backends.end()) {
    throw UsageError("--allocator", fmt::format("'{}' is a yardstick, not an allocator to verify",
                                                (*floor)->info.name));
  }
  std::size_t backend_width = 0;
  for (const bench::Backend* backend : backends)
    backend_width = std::max(backend_width, backend->info.name.size());
  std::size_t check_width = 0;
  for (const bench::Check& check : call.registry.checks)
    check_width = std::max(check_width, check.name.size());
  const Values seeds = read_seeds(options);
  if (seeds.size() != 1) throw UsageError("--seed", "takes one value in verify");
  const std::uint64_t seed = std::get<std::uint64_t>(seeds.front());
  const double timeout_seconds = read_limits(options).timeout_seconds;
  const auto index = static_cast<int>(parse_count(options.get_or("device", "0"), 0, INT_MAX));
  const Outputs outputs(read_outputs(options), {});

  defer_interrupts();
  Supervisor supervisor(call.registry, read_executor(options), index, false);
  supervisor.warn_of_fallback();
  std::map<std::string, std::size_t> counts;
  Json checks = Json::array();
  // A reader that has left ends the checks, unless they are also for a file.
  const auto show = [&](const std::string& line) {
    if (!outputs.takes_standard_output() && !print(line) && !options.contains("json"))
      throw Interrupted(SIGPIPE);
  };
  for (const bench::Backend* backend : backends) {
    for (const bench::Check& check : call.registry.checks) {
      const Supervisor::Outcome outcome = supervisor.check(*backend, check, seed, timeout_seconds);
      const auto [word, message] = finding_of(outcome.reply);
      const bool has_failed = word != "passed" && word != "skipped";
      ++counts[has_failed ? "failed" : word];
      checks.push_back({{"allocator", backend->info.name},
                        {"check", check.name},
                        {"outcome", word},
                        {"message", message},
                        {"seconds", outcome.wall_seconds}});
      if (options.contains("quiet") && !has_failed) continue;
      show(fmt::format("{:<7}  {:<{}}  {:<{}}  {:5.1f} s{}{}\n", word, backend->info.name,
                       backend_width, check.name, check_width, outcome.wall_seconds,
                       message.empty() ? "" : "  ", one_line(message)));
    }
  }
  show(fmt::format("{} passed, {} failed, {} skipped on {}\n", counts["passed"], counts["failed"],
                   counts["skipped"], supervisor.device().name));
  const Json report{{"executor", executor_name(supervisor.device().executor)},
                    {"device", json_of(describe_device(supervisor.device()))},
                    {"seed", seed},
                    {"counts", counts},
                    {"checks", checks}};
  const auto render = [&](Format format) {
    return format == Format::json ? json_text(report, 2) + '\n' : "";
  };
  if (!outputs.write(render)) return exit_code::driver_failed;
  return counts["failed"] > 0 ? exit_code::case_failed : exit_code::success;
}

}  // namespace gpumalloc::driver
