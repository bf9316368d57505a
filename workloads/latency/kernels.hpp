#pragma once

#include <cstddef>
#include <cstdint>

#include "simt/clock.hpp"
#include "workloads/alloc_free/kernels.hpp"

namespace gpumalloc::workloads {

/// Every member times its own call of malloc, and then of free, on a heap that is partly full.
struct Latency {
  struct Probes {
    void** pointers = nullptr;
    std::uint64_t* ticks = nullptr;
    bench::Findings* findings = nullptr;
  };

  struct ClockedAlloc {
    using Args = Probes;
    static constexpr unsigned calls_per_request = 1;

    template <class Client>
    SIMT_FN static void run(Client& client, const bench::Population& population, const Args& args) {
      const std::size_t size = population.size();
      const std::uint64_t start = simt::ticks_after(size);
      void* block = bench::get_counting_nulls(client, client.post(size), size, args.findings);
      const std::uint64_t end = simt::ticks_after(reinterpret_cast<std::uintptr_t>(block));
      if (!population.takes_part()) return;
      args.pointers[population.member()] = block;
      args.ticks[population.member()] = end - start;
    }
  };

  struct ClockedFree {
    using Args = Probes;
    static constexpr unsigned calls_per_request = 1;

    template <class Client>
    SIMT_FN static void run(Client& client, const bench::Population& population, const Args& args) {
      void* block = population.takes_part() ? args.pointers[population.member()] : nullptr;
      const std::uint64_t start = simt::ticks_after(reinterpret_cast<std::uintptr_t>(block));
      client.free(block);
      const std::uint64_t end = simt::ticks_after(0);
      if (population.takes_part()) args.ticks[population.member()] = end - start;
    }
  };

  using Kernels = bench::Grouped<AllocFree::Alloc, AllocFree::Free, ClockedAlloc, ClockedFree>;

  static bench::Workload describe();
};

}  // namespace gpumalloc::workloads
