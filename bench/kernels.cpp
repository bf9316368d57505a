#include "bench/kernels.hpp"

#include "allocators/service/sm_usage.hpp"
#include "simt/kernel.hpp"

namespace gpumalloc::bench {
namespace {

template <class Action>
struct EachBlock {
  SIMT_FN static void run(const CheckerPass& pass) {
    const std::uint64_t sharers = std::uint64_t{1} << pass.log2_sharers;
    for (std::uint64_t item = simt::thread_index(); item < pass.blocks.count * sharers;
         item += simt::thread_count()) {
      const std::uint64_t number = item >> pass.log2_sharers;
      auto* start = static_cast<std::byte*>(pass.blocks.pointers[number]);
      if (start == nullptr) continue;
      const Block block{start, pass.blocks.sizes[number]};
      const Flaw flaw = Action::apply(pass.bounds, Pattern(pass.stamp << 32 | number), block,
                                      item & (sharers - 1), sharers);
      if (flaw != Flaw::none) pass.findings->add_flaw(flaw, number, block);
    }
  }
};

struct Inspect {
  SIMT_FN static Flaw apply(Bounds bounds, Pattern, Block block, std::size_t, std::size_t) {
    return bounds.inspect(block);
  }
};

struct Write {
  SIMT_FN static Flaw apply(Bounds, Pattern pattern, Block block, std::size_t first,
                            std::size_t step) {
    pattern.write(block, first, step);
    return Flaw::none;
  }
};

struct Compare {
  SIMT_FN static Flaw apply(Bounds, Pattern pattern, Block block, std::size_t first,
                            std::size_t step) {
    return pattern.matches(block, first, step) ? Flaw::none : Flaw::overwritten;
  }
};

struct SignIn {
  SIMT_FN static void run(const service::SmUsage::Sheet& sheet) { sheet.sign(service::Role::main); }
};

}  // namespace

simt::Kernel sign_in_kernel() { return simt::make_kernel<SignIn, service::SmUsage::Sheet>(); }

const CheckerKernels& checker_kernels() {
  static const CheckerKernels kernels{simt::make_kernel<EachBlock<Inspect>, CheckerPass>(),
                                      simt::make_kernel<EachBlock<Write>, CheckerPass>(),
                                      simt::make_kernel<EachBlock<Compare>, CheckerPass>()};
  return kernels;
}

}  // namespace gpumalloc::bench
