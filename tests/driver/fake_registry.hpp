#pragma once

#include <string_view>

#include "bench/registry.hpp"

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

}  // namespace gpumalloc::driver
