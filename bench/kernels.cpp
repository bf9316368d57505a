#include "bench/kernels.hpp"

#include <array>

#include "allocators/service/sm_usage.hpp"
#include "simt/kernel.hpp"

namespace gpumalloc::bench {
namespace {

template <CheckerAction action>
struct EachBlock {
  SIMT_FN static void run(const CheckerPass& pass) {
    const std::uint64_t sharers = std::uint64_t{1} << pass.log2_sharers;
    for (std::uint64_t item = simt::thread_index(); item < pass.blocks.count * sharers;
         item += simt::thread_count()) {
      const std::uint64_t number = item >> pass.log2_sharers;
      auto* start = static_cast<std::byte*>(pass.blocks.pointers[number]);
      if (start == nullptr) continue;
      const Block block{start, pass.blocks.sizes[number]};
      const Pattern pattern(pass.stamp << 32 | number);
      const std::size_t first = item & (sharers - 1);
      Flaw flaw = Flaw::none;
      if (action == CheckerAction::inspect) flaw = pass.bounds.inspect(block);
      if (action == CheckerAction::write) pattern.write(block, first, sharers);
      if (action == CheckerAction::compare && !pattern.matches(block, first, sharers))
        flaw = Flaw::overwritten;
      if (flaw != Flaw::none) pass.findings->add_flaw(flaw, number, block);
    }
  }
};

struct SignIn {
  SIMT_FN static void run(const service::SmUsage::Sheet& sheet) { sheet.sign(service::Role::main); }
};

}  // namespace

simt::Kernel sign_in_kernel() { return simt::make_kernel<SignIn, service::SmUsage::Sheet>(); }

simt::Kernel checker_kernel(CheckerAction action) {
  const std::array kernels{simt::make_kernel<EachBlock<CheckerAction::inspect>, CheckerPass>(),
                           simt::make_kernel<EachBlock<CheckerAction::write>, CheckerPass>(),
                           simt::make_kernel<EachBlock<CheckerAction::compare>, CheckerPass>()};
  return kernels.at(static_cast<std::size_t>(action));
}

}  // namespace gpumalloc::bench
