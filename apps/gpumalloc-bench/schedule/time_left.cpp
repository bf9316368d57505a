#include "apps/gpumalloc-bench/schedule/time_left.hpp"

namespace gpumalloc::driver {

void TimeLeft::expect(const bench::Case& spec) {
  for (Tally* tally : {&kinds_[{spec.backend, spec.workload}], &all_}) ++tally->waiting;
}

void TimeLeft::finish(const bench::Case& spec, double seconds) {
  for (Tally* tally : {&kinds_.at({spec.backend, spec.workload}), &all_}) {
    --tally->waiting;
    ++tally->finished;
    tally->seconds += seconds;
  }
}

std::optional<double> TimeLeft::seconds() const {
  if (all_.finished == 0) return std::nullopt;
  double left = 0;
  for (const auto& [kind, tally] : kinds_) {
    const Tally& guide = tally.finished > 0 ? tally : all_;
    left +=
        static_cast<double>(tally.waiting) * guide.seconds / static_cast<double>(guide.finished);
  }
  return left;
}

}  // namespace gpumalloc::driver
