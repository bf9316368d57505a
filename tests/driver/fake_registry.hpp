#pragma once

#include <string_view>

#include "apps/gpumalloc-bench/plan/plan.hpp"
#include "apps/gpumalloc-bench/results/result.hpp"
#include "apps/gpumalloc-bench/support/errors.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {

/// Names and options with nothing to run, so that unit tests do not move when a backend is added.
inline const bench::Registry& fake_registry() {
  static const bench::Registry registry = [] {
    bench::Registry made;
    const auto add = [&](std::string_view name, std::string_view from, bool in_default_set) {
      bench::Backend& backend = made.backends.emplace_back();
      backend.info.name = name;
      backend.info.origin = from;
      backend.info.is_floor = name == "floor";
      backend.in_default_set = in_default_set;
    };
    add("cuda-malloc", origin::vendor, true);
    add("ouroboros", origin::reimplementation, true);
    add("bump", origin::baseline, false);
    add("bump-debr", origin::reimplementation, false);
    add("floor", origin::baseline, false);

    for (const std::string_view name : {"alloc-free", "churn", "no-floor"}) {
      bench::Workload& workload = made.workloads.emplace_back();
      workload.name = name;
      workload.options = bench::request_options();
      workload.has_floor = name != "no-floor";
    }
    made.workloads[1].options.push_back(
        {"iterations", 0, bench::OptionKind::count, "Turns", "32", "4", 1, 1000});
    return made;
  }();
  return registry;
}

using Words = std::vector<std::string>;
using Axes = std::map<std::string, std::string>;

inline simt::DeviceInfo test_device(simt::Executor executor = simt::Executor::gpu,
                                    std::uint64_t memory_bytes = std::uint64_t{80} << 30) {
  return {executor, 0, "Test", 4, memory_bytes};
}

/// Of `run` with these options.
inline Plan plan_of(const Axes& axes, const bench::Registry& registry = fake_registry()) {
  Entries typed;
  for (const auto& [name, text] : axes) typed[name] = {text, "--" + name};
  return {registry, {}, typed};
}

inline std::vector<bench::Case> cases_in(const Plan& plan,
                                         const simt::DeviceInfo& device = test_device()) {
  std::vector<bench::Case> specs;
  for (const Task& task : plan.tasks(device)) specs.push_back(task.spec);
  return specs;
}

inline ResultFile file_of(std::vector<Result> results,
                          simt::Executor executor = simt::Executor::gpu) {
  for (std::size_t index = 0; index < results.size(); ++index) results[index].id = index;
  return {{},
          {Run{"1.0", "", "", "today", {"a\xff"}, executor, describe_device(test_device())}},
          std::move(results)};
}

}  // namespace gpumalloc::driver
