#pragma once

#include <cstddef>
#include <cstdint>

#include "bench/binding.hpp"
#include "bench/findings.hpp"
#include "bench/work.hpp"
#include "simt/wait.hpp"

namespace gpumalloc::workloads {

/// Every member allocates, writes, reads and frees again and again in one kernel.
struct Churn {
  struct Plan {
    std::uint32_t iterations = 0;
    std::uint32_t live = 1;
    std::uint32_t work = 0;
    bool works_while_waiting = false;
    std::uint32_t members = 0;
    void** held = nullptr;  ///< `live` - 1 rows, of a block for each member.
    bench::Bounds bounds;
    bench::Findings* findings = nullptr;
  };

  /// Touches a block's first four bytes. Atomics, so that the read really goes to memory.
  struct FirstWord {
    SIMT_FN static bench::Flaw write(bench::Block block, std::uint64_t tag, const Plan& /*plan*/) {
      if (block.size >= sizeof(std::uint32_t)) {
        simt::store(reinterpret_cast<std::uint32_t*>(block.start), static_cast<std::uint32_t>(tag));
      } else {
        *reinterpret_cast<volatile std::uint8_t*>(block.start) = static_cast<std::uint8_t>(tag);
      }
      return bench::Flaw::none;
    }

    SIMT_FN static bool intact(bench::Block block, std::uint64_t tag) {
      if (block.size >= sizeof(std::uint32_t)) {
        return simt::load(reinterpret_cast<std::uint32_t*>(block.start)) ==
               static_cast<std::uint32_t>(tag);
      }
      return *reinterpret_cast<volatile std::uint8_t*>(block.start) ==
             static_cast<std::uint8_t>(tag);
    }
  };

  struct WholeBlock {
    SIMT_FN static bench::Flaw write(bench::Block block, std::uint64_t tag, const Plan& plan) {
      const bench::Flaw flaw = plan.bounds.inspect(block);
      if (flaw == bench::Flaw::none) bench::write_pattern(tag, block);
      return flaw;
    }

    SIMT_FN static bool intact(bench::Block block, std::uint64_t tag) {
      // Makes the reads go to memory, and lets the CPU executor run other threads first.
      simt::fence<simt::acq_rel>();
      simt::pause("its own turn");
      return bench::holds_pattern(tag, block);
    }
  };

  template <class Touch>
  struct Loop {
    using Args = Plan;
    static constexpr unsigned calls_per_request = 2;

    template <class Client>
    SIMT_FN static void run(Client& client, const bench::Population& population, const Plan& plan) {
      const std::size_t size = population.size();
      const std::uint32_t member = population.member();
      const std::uint32_t lag = plan.live - 1;
      std::uint32_t result = member;
      // Step i allocates block i and frees block i - lag.
      for (std::uint32_t step = 0, row = 0; step < plan.iterations + lag; ++step) {
        void* block = nullptr;
        if (step < plan.iterations) {
          block = allocate(client, plan, size, result);
          block = fill(plan, {static_cast<std::byte*>(block), size}, member, step);
        }
        if (lag != 0 && size != 0) {
          void*& place = plan.held[std::uint64_t{row} * plan.members + member];
          void* older = step >= lag ? place : nullptr;
          place = block;
          block = older;
          row = row + 1 == lag ? 0 : row + 1;
        }
        const bench::Block oldest{static_cast<std::byte*>(block), size};
        if (block != nullptr && !Touch::intact(oldest, tag(member, step - lag))) {
          plan.findings->add_flaw(bench::Flaw::overwritten, member, oldest);
        }
        client.free(block);
        client.checkpoint();
      }
      if (plan.work != 0) simt::store(&plan.findings->work_result, result);
    }

   private:
    SIMT_FN static std::uint64_t tag(std::uint32_t member, std::uint32_t step) {
      return std::uint64_t{step} << 32 | member;
    }

    template <class Client>
    SIMT_FN static void* allocate(Client& client, const Plan& plan, std::size_t size,
                                  std::uint32_t& result) {
      const auto request = client.post(size);
      // Added, not assigned: where `result` is spilled, the work itself would go through memory,
      // and be slower for that backend alone.
      if (plan.work != 0 && plan.works_while_waiting) result += bench::work(result, plan.work);
      void* block = bench::get_counting_nulls(client, request, size, plan.findings);
      if (plan.work != 0 && !plan.works_while_waiting) result += bench::work(result, plan.work);
      return block;
    }

    /// Returns null in place of a block that is not safe to touch.
    SIMT_FN static void* fill(const Plan& plan, bench::Block block, std::uint32_t member,
                              std::uint32_t step) {
      if (block.start == nullptr) return nullptr;
      const bench::Flaw flaw = Touch::write(block, tag(member, step), plan);
      if (flaw == bench::Flaw::none) return block.start;
      plan.findings->add_flaw(flaw, member, block);
      return nullptr;
    }
  };

  // Types of their own, whose names a profiler shows.
  struct TimedChurn : Loop<FirstWord> {};
  struct CheckedChurn : Loop<WholeBlock> {};
  using Timed = TimedChurn;
  using Checked = CheckedChurn;
  using Kernels = bench::Fusable<Timed, Checked>;

  static bench::Workload describe();
};

}  // namespace gpumalloc::workloads
