#include "workloads/fragmentation/occupancy.hpp"

#include <algorithm>

namespace gpumalloc::workloads::fragmentation {

Stretch hull(std::span<const Stretch> blocks) {
  if (blocks.empty()) return {};
  return {std::ranges::min(blocks, {}, &Stretch::start).start,
          std::ranges::max(blocks, {}, &Stretch::end).end};
}

std::vector<double> occupancy(std::span<const Stretch> blocks, Stretch whole, std::size_t parts) {
  std::vector<double> shares(parts);
  const auto in_parts = [&](std::uintptr_t address) {
    return static_cast<double>(std::clamp(address, whole.start, whole.end) - whole.start) /
           static_cast<double>(whole.bytes()) * static_cast<double>(parts);
  };
  for (const Stretch& block : blocks) {
    const double start = in_parts(block.start);
    const double end = in_parts(block.end);
    for (auto part = static_cast<std::size_t>(start); static_cast<double>(part) < end; ++part) {
      const auto edge = static_cast<double>(part);
      shares[part] = std::min(shares[part] + std::min(end, edge + 1) - std::max(start, edge), 1.0);
    }
  }
  return shares;
}

}  // namespace gpumalloc::workloads::fragmentation
