#pragma once

#include <cstddef>
#include <cstdint>

#include "bench/findings.hpp"
#include "bench/population.hpp"
#include "simt/device.hpp"

// Each kernel runs in the shape of the population, and every member sees to its own block.
namespace gpumalloc::workloads::output {

struct Contents {
  bench::Population population;
  void* const* pointers = nullptr;  ///< By member. Nulls are passed over.
  std::uint64_t serial = 0;         ///< Decides the bytes.
  bench::Findings* findings = nullptr;
};

simt::Kernel write_kernel();
simt::Kernel compare_kernel();

struct Slices {
  bench::Population population;
  std::byte* buffer = nullptr;
  const std::uint64_t* offsets = nullptr;
  void** pointers = nullptr;
};

/// Turns offsets into pointers, null for a member whose size is zero.
simt::Kernel slice_kernel();

}  // namespace gpumalloc::workloads::output
