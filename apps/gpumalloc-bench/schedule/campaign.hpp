#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "apps/gpumalloc-bench/report/progress.hpp"
#include "apps/gpumalloc-bench/schedule/agenda.hpp"
#include "apps/gpumalloc-bench/schedule/crew.hpp"

namespace gpumalloc::driver {

/// Told of each result as it comes, one at a time. If it throws, every device stops.
using Keeper = std::function<void(const Record&)>;

/// Runs each device's share of the agenda, all at once. A device that fails leaves the others to
/// finish theirs. Then throws the first exception, if there was one; the agenda has what finished.
void run_campaign(Agenda& agenda, Crew& crew, std::span<const std::vector<std::size_t>> shares,
                  Progress::Style style, const Keeper& keep);

}  // namespace gpumalloc::driver
