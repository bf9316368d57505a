#pragma once

#include <cstddef>
#include <cstdint>

#include "bench/binding.hpp"
#include "bench/findings.hpp"
#include "conformance/extra_calls.hpp"
#include "simt/atomic.hpp"
#include "simt/ownership.hpp"
#include "simt/wait.hpp"

namespace gpumalloc::conformance {

/// One call, chosen by the host.
struct Operation {
  enum class Kind : std::uint8_t { idle, malloc, free };

  Kind kind = Kind::idle;
  std::size_t size = 0;
  void* block = nullptr;  ///< What to free, or what malloc returned.
};

/// Deals operations out to the threads in turn, so that neighbouring lanes diverge.
struct Perform {
  struct Args {
    Operation* operations = nullptr;
    std::uint64_t count = 0;
  };

  template <class Client>
  SIMT_FN static void run(Client& client, const bench::Population&, const Args& args) {
    // A population numbers only the grids of one dimension that workloads launch.
    client.set_requester(simt::thread_index());
    for (std::uint64_t start = 0; start < args.count; start += simt::thread_count()) {
      if (const std::uint64_t index = start + simt::thread_index(); index < args.count) {
        Operation& operation = args.operations[index];
        if (operation.kind == Operation::Kind::malloc) {
          operation.block = client.malloc(operation.size);
        } else if (operation.kind == Operation::Kind::free) {
          client.free(operation.block);
        }
      }
      client.checkpoint();
    }
  }
};

/// Each thread fills a new block, swaps it for whatever is on a random shelf, and checks and frees
/// that. Blocks thus change hands within one launch, which shows up a missing fence. With no
/// shelves each thread frees its own, and nothing but the allocator orders a block's owners.
struct CrossThreadFree {
  struct Args {
    std::uint64_t* shelves = nullptr;
    std::uint32_t shelf_count = 0;
    std::uint32_t iterations = 0;  ///< Zero empties the shelves instead.
    std::uint32_t largest = 0;
    std::uint32_t salt = 0;
    bench::Bounds bounds;
    bench::Findings* findings = nullptr;
  };

  // A shelf holds an address, in granules, under a ticket that gives the size and the contents.
  static constexpr unsigned address_bits = 44;

  /// Small and large sizes are about equally common.
  SIMT_FN static std::size_t size_for(std::uint64_t ticket, std::uint32_t largest) {
    const std::uint32_t hash = simt::scramble(static_cast<std::uint32_t>(ticket));
    const unsigned halvings = hash % 256 * simt::max(simt::highest_bit(largest), 3U) / 256;
    return 1 + simt::multiply_high(hash, largest >> halvings);
  }

  template <class Client>
  SIMT_FN static void run(Client& client, const bench::Population&, const Args& args) {
    const auto thread = static_cast<std::uint32_t>(simt::thread_index());
    const auto threads = static_cast<std::uint32_t>(simt::thread_count());
    const bool clearing = args.iterations == 0;
    const std::uint32_t steps =
        clearing ? simt::divide_up(args.shelf_count, threads) : args.iterations;
    for (std::uint32_t step = 0; step < steps; ++step) {
      const std::uint32_t random = simt::scramble(simt::scramble(thread ^ args.salt) + step);
      const std::uint32_t shelf =
          clearing ? step * threads + thread : simt::multiply_high(random, args.shelf_count);
      std::uint64_t goods = clearing ? 0 : make(client, args, random % (1U << 20));
      if (shelf < args.shelf_count) {
        goods = simt::exchange<simt::acq_rel>(args.shelves + shelf, goods);
      } else if (!clearing) {
        simt::pause("its own turn");
      }
      consume(client, args, goods);
      client.checkpoint();
    }
  }

 private:
  template <class Client>
  SIMT_FN static std::uint64_t make(Client& client, const Args& args, std::uint64_t ticket) {
    const std::size_t size = size_for(ticket, args.largest);
    void* start = bench::get_safe_block(client, size, ticket, args.bounds, args.findings);
    if (start == nullptr) return 0;
    const bench::Block block{static_cast<std::byte*>(start), size};
    if (!simt::follows_earlier_uses(start, size)) {
      args.findings->add_flaw(bench::Flaw::unordered, ticket, block);
    }
    bench::write_pattern(ticket, block);
    return ticket << address_bits | reinterpret_cast<std::uintptr_t>(start) / granule_bytes;
  }

  template <class Client>
  SIMT_FN static void consume(Client& client, const Args& args, std::uint64_t goods) {
    if (goods == 0) return;
    const std::uint64_t ticket = goods >> address_bits;
    const std::uintptr_t address = (goods - (ticket << address_bits)) * granule_bytes;
    const bench::Block block{reinterpret_cast<std::byte*>(address), size_for(ticket, args.largest)};
    // So that the reads go to memory, where another owner's writes would be.
    simt::drop_cached_lines();
    if (!bench::holds_pattern(ticket, block)) {
      args.findings->add_flaw(bench::Flaw::overwritten, ticket, block);
    }
    // Without a release in `free`, these writes may land on the next owner's.
    bench::write_pattern(~ticket, block);
    simt::end_use(block.start, block.size);
    client.free(block.start);
  }
};

using Kernels = bench::Ungrouped<Perform, CrossThreadFree, PerformExtra>;

}  // namespace gpumalloc::conformance
