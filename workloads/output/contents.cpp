#include "workloads/output/contents.hpp"

#include "simt/kernel.hpp"

namespace gpumalloc::workloads::output {
namespace {

SIMT_FN bench::Block own_block(const Contents& contents) {
  if (!contents.population.takes_part()) return {};
  return {static_cast<std::byte*>(contents.pointers[contents.population.member()]),
          contents.population.size()};
}

/// The top bit keeps it apart from the checker's, which the block held before.
SIMT_FN bench::Pattern own_pattern(const Contents& contents) {
  return bench::Pattern(std::uint64_t{1} << 63 | contents.serial << 32 |
                        contents.population.member());
}

struct WriteOutput {
  SIMT_FN static void run(const Contents& contents) {
    const bench::Block block = own_block(contents);
    if (block.start != nullptr) own_pattern(contents).write(block);
  }
};

struct CompareOutput {
  SIMT_FN static void run(const Contents& contents) {
    const bench::Block block = own_block(contents);
    if (block.start == nullptr || own_pattern(contents).matches(block)) return;
    contents.findings->add_flaw(bench::Flaw::overwritten, contents.population.member(), block);
  }
};

struct Slice {
  SIMT_FN static void run(const Slices& slices) {
    if (!slices.population.takes_part()) return;
    const std::uint32_t member = slices.population.member();
    slices.pointers[member] =
        slices.population.size() == 0 ? nullptr : slices.buffer + slices.offsets[member];
  }
};

}  // namespace

simt::Kernel write_kernel() { return simt::make_kernel<WriteOutput, Contents>(); }
simt::Kernel compare_kernel() { return simt::make_kernel<CompareOutput, Contents>(); }
simt::Kernel slice_kernel() { return simt::make_kernel<Slice, Slices>(); }

}  // namespace gpumalloc::workloads::output
