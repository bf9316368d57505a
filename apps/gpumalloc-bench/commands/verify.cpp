#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "apps/gpumalloc-bench/commands/commands.hpp"
#include "apps/gpumalloc-bench/report/record.hpp"
#include "apps/gpumalloc-bench/supervision/supervisor.hpp"
#include "apps/gpumalloc-bench/support/console.hpp"
#include "apps/gpumalloc-bench/support/errors.hpp"
#include "apps/gpumalloc-bench/support/signals.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

using Judgement = bench::Verdict::Outcome;

struct Finding {
  Judgement judgement;
  std::string_view label;
  std::string message;
};

Finding finding_of(const bench::Verdict& verdict) {
  if (verdict.outcome == Judgement::passed) return {verdict.outcome, "passed", verdict.message};
  if (verdict.outcome == Judgement::skipped) return {verdict.outcome, "skipped", verdict.message};
  return {verdict.outcome, "failed", verdict.message};
}

Finding finding_of(const Failure& failure) {
  const Status status = status_of(failure);
  if (!is_failure(status)) return {Judgement::skipped, "skipped", failure.message};
  return {Judgement::failed, status_name(status), failure.message};
}

std::vector<const bench::Backend*> backends_to_verify(const bench::Registry& registry,
                                                      std::string_view list) {
  std::vector<const bench::Backend*> backends = find_backends(registry, list);
  for (const bench::Backend* backend : backends) {
    if (!backend->info.is_floor) continue;
    throw UsageError("--allocator", formatted("'{}' is a yardstick, not an allocator to verify",
                                              backend->info.name));
  }
  return backends;
}

}  // namespace

int execute(const bench::Registry& registry, const VerifyCommand& command) {
  const std::vector backends = backends_to_verify(registry, command.allocators);
  defer_interrupts();
  Supervisor supervisor(registry, command.jobs.supervision);
  supervisor.warn_of_fallback();

  std::size_t backend_width = 0;
  for (const auto* backend : backends) {
    backend_width = std::max(backend_width, backend->info.name.size());
  }
  std::size_t check_width = 0;
  for (const auto& check : registry.checks) check_width = std::max(check_width, check.name.size());

  std::vector<Judgement> judgements;
  for (const bench::Backend* backend : backends) {
    for (const bench::Check& check : registry.checks) {
      const auto outcome = supervisor.run(*backend, check, command.jobs.seed);
      const Finding finding =
          std::visit([](const auto& result) { return finding_of(result); }, outcome.result);
      judgements.push_back(finding.judgement);
      if (command.jobs.quiet && finding.judgement != Judgement::failed) continue;
      print(formatted("{:<7}  {:<{}}  {:<{}}  {:5.1f} s{}{}\n", finding.label, backend->info.name,
                      backend_width, check.name, check_width, outcome.wall_seconds,
                      finding.message.empty() ? "" : "  ", one_line(finding.message)));
    }
  }

  const auto failed = std::ranges::count(judgements, Judgement::failed);
  print(formatted("{} passed, {} failed, {} skipped on {}\n",
                  std::ranges::count(judgements, Judgement::passed), failed,
                  std::ranges::count(judgements, Judgement::skipped), supervisor.device().name));
  return failed > 0 ? exit_code::case_failed : exit_code::success;
}

}  // namespace gpumalloc::driver
