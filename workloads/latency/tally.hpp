#pragma once

#include <cstdint>
#include <map>

namespace gpumalloc::workloads::latency {

/// Whole numbers, counted by value so that many rounds of them take little room.
class Tally {
 public:
  void add(std::uint64_t value) {
    ++counts_[value];
    ++total_;
  }

  [[nodiscard]] bool empty() const { return total_ == 0; }

  /// The least value that at least `percent` of them do not exceed. There must be one.
  [[nodiscard]] std::uint64_t percentile(unsigned percent) const {
    auto entry = counts_.begin();
    for (std::uint64_t so_far = entry->second; so_far * 100 < total_ * percent;) {
      so_far += (++entry)->second;
    }
    return entry->first;
  }

 private:
  std::map<std::uint64_t, std::uint64_t> counts_;
  std::uint64_t total_ = 0;
};

}  // namespace gpumalloc::workloads::latency
