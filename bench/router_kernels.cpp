#include "bench/router_kernels.hpp"

#include "allocators/service/census.hpp"
#include "simt/kernel.hpp"

namespace gpumalloc::bench {
namespace {

struct SignIn {
  SIMT_FN static void run(const service::Census::Sheet& sheet) { sheet.sign(service::Role::main); }
};

}  // namespace

simt::Kernel sign_in_kernel() { return simt::make_kernel<SignIn, service::Census::Sheet>(); }

}  // namespace gpumalloc::bench
