#pragma once

#include <cstddef>
#include <cstdint>

#include "bench/binding.hpp"
#include "bench/findings.hpp"

namespace gpumalloc::workloads {

/// Every member allocates one block in one kernel, and frees it in the next.
struct AllocFree {
  struct Blocks {
    void** pointers = nullptr;
    bench::Findings* findings = nullptr;
  };

  struct Alloc {
    using Args = Blocks;
    static constexpr unsigned calls_per_request = 1;

    template <class Client>
    SIMT_FN static void run(Client& client, const bench::Population& population, const Args& args) {
      const std::size_t size = population.size();
      void* block = bench::get_counting_nulls(client, client.post(size), size, args.findings);
      if (population.takes_part()) args.pointers[population.member()] = block;
    }
  };

  struct Free {
    using Args = Blocks;
    static constexpr unsigned calls_per_request = 1;

    template <class Client>
    SIMT_FN static void run(Client& client, const bench::Population& population, const Args& args) {
      // Volatile, so that the pointer is still loaded where free does nothing with it.
      void* const volatile* pointers = args.pointers;
      client.free(population.takes_part() ? pointers[population.member()] : nullptr);
    }
  };

  using Kernels = bench::Fusable<Alloc, Free>;

  static bench::Workload describe();
};

}  // namespace gpumalloc::workloads
