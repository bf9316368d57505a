#pragma once

#include <cstddef>

#include "bench/checker.hpp"
#include "bench/trial.hpp"

namespace gpumalloc::workloads {

/// Where each member of the population keeps its one block, and the size that it asks for.
class MemberBlocks {
 public:
  explicit MemberBlocks(const bench::Trial& trial)
      : pointers_(trial.memory(), trial.population().members()),
        sizes_(trial.memory(), trial.sizes().first(trial.population().members())),
        largest_(trial.sizes().range().largest) {}

  [[nodiscard]] void** pointers() const { return pointers_.data(); }

  [[nodiscard]] bench::BlockList list() const {
    return {pointers_.data(), sizes_.data(), sizes_.size(), largest_};
  }

 private:
  simt::Buffer<void*> pointers_;
  simt::Buffer<std::size_t> sizes_;
  std::size_t largest_;
};

}  // namespace gpumalloc::workloads
