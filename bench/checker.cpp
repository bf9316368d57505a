#include "bench/checker.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <string>
#include <vector>

#include "bench/kernels.hpp"
#include "simt/kernel.hpp"

namespace gpumalloc::bench {
namespace {

std::string name_block(std::uint64_t number, Block block, Bounds bounds) {
  const auto address = reinterpret_cast<std::uintptr_t>(block.start);
  if (bounds.size == 0) return fmt::format("block {} ({} B at {:#x})", number, block.size, address);
  return fmt::format("block {} ({} B at offset {})", number, block.size,
                     static_cast<std::int64_t>(address - bounds.start));
}

std::string name_overlap(simt::Memory& memory, const BlockList& blocks, const Findings& found,
                         Bounds bounds) {
  std::vector<std::byte*> starts(blocks.count);
  std::vector<std::size_t> sizes(blocks.count);
  memory.download(starts.data(), blocks.pointers, blocks.count * sizeof(void*));
  memory.download(sizes.data(), blocks.sizes, blocks.count * sizeof(std::size_t));
  for (std::uint64_t other = 0; other < blocks.count; ++other) {
    if (other != found.owner && starts[other] != nullptr &&
        starts[other] < found.block.start + found.block.size &&
        found.block.start < starts[other] + sizes[other]) {
      return "overlaps " + name_block(other, {starts[other], sizes[other]}, bounds);
    }
  }
  return "was overwritten while it was live";
}

/// A warp for a block of a few KiB, so that accesses coalesce, and more for a large one.
std::uint64_t sharers_for(const simt::Device& device, std::size_t largest) {
  if (device.info().executor == simt::Executor::cpu) return 1;
  const std::uint64_t granules = largest / granule_bytes;
  return std::bit_ceil(
      std::max(std::min<std::uint64_t>(granules, simt::warp_size), granules / 256));
}

}  // namespace

Checker::Checker(simt::Device& device, Bounds bounds, bool judges)
    : device_(device), bounds_(bounds), judges_(judges), findings_(device.memory(), 1) {
  findings_.zero();
}

Findings Checker::collect() {
  const Findings found = judge(nullptr);
  findings_.zero();
  return found;
}

void Checker::stamp(const BlockList& blocks) {
  // Nothing is written until every block is known to be safe to write.
  run(checker_kernel(CheckerAction::inspect), blocks, 1);
  judge(&blocks);
  ++stamps_;
  run(checker_kernel(CheckerAction::write), blocks, sharers_for(device_, blocks.largest));
  recheck(blocks);
}

void Checker::recheck(const BlockList& blocks) {
  run(checker_kernel(CheckerAction::compare), blocks, sharers_for(device_, blocks.largest));
  judge(&blocks);
}

void Checker::run(const simt::Kernel& kernel, const BlockList& blocks,
                  std::uint64_t threads_per_block) {
  const bool gpu = device_.info().executor == simt::Executor::gpu;
  const std::uint64_t threads = std::min<std::uint64_t>(blocks.count * threads_per_block, 1U << 22);
  const CheckerPass pass{blocks, bounds_, findings(), stamps_,
                         static_cast<unsigned>(std::countr_zero(threads_per_block))};
  device_.run(kernel, gpu ? simt::cover(threads) : simt::Shape{}, pass);
}

Findings Checker::judge(const BlockList* blocks) {
  const Findings found = device_.memory().read(findings());
  if (found.first_flaw == Flaw::none || !judges_) return found;

  std::string what = "overlaps another, or was overwritten while it was live";
  if (found.first_flaw == Flaw::misaligned) {
    what = "is not aligned to 16 bytes";
  } else if (found.first_flaw == Flaw::out_of_bounds) {
    what = bounds_.gap_count == 0
               ? fmt::format("is outside the heap's {} B of blocks", bounds_.size)
               : fmt::format("is in none of the heap's {} address ranges", bounds_.gap_count + 1);
  } else if (found.first_flaw == Flaw::unordered) {
    what = "changed owners with no release and acquire between them";
  } else if (blocks != nullptr) {
    what = name_overlap(device_.memory(), *blocks, found, bounds_);
  }
  throw CheckFailed(name_block(found.owner, found.block, bounds_) + " " + what);
}

}  // namespace gpumalloc::bench
