#include "workloads/reclaim/history.hpp"

#include <algorithm>

namespace gpumalloc::workloads::readers {

std::vector<Moment> history_of(std::span<const Ledger::Row> rows) {
  std::vector<Moment> history;
  Moment now;
  for (const Ledger::Row& row : rows) {
    now = {history.size(), now.retired + row.retired, now.reclaimed + row.reclaimed};
    history.push_back(now);
  }
  return history;
}

std::vector<Moment> thinned(std::span<const Moment> history, std::size_t most) {
  if (history.size() <= most) return {history.begin(), history.end()};
  const std::size_t stretch = simt::divide_up(history.size() - 1, most - 1);
  std::vector<Moment> kept;
  for (auto rest = history.first(history.size() - 1); !rest.empty();) {
    const auto part = rest.first(std::min(stretch, rest.size()));
    kept.push_back(std::ranges::max(part, {}, &Moment::in_limbo));
    rest = rest.subspan(part.size());
  }
  kept.push_back(history.back());
  return kept;
}

}  // namespace gpumalloc::workloads::readers
