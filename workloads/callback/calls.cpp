#include "workloads/callback/calls.hpp"

#include "allocators/service/caller.hpp"
#include "bench/work.hpp"
#include "simt/kernel.hpp"

namespace gpumalloc::workloads::callback {
namespace {

struct Calls {
  SIMT_FN static void run(service::Caller caller, const Plan& plan) {
    if (simt::thread_index() >= plan.threads) return;
    auto result = static_cast<std::uint32_t>(simt::thread_index());
    std::uint64_t waited_ns = 0;
    for (std::uint32_t step = 0; step < plan.iterations; ++step) {
      const std::uint64_t argument = simt::thread_index() << 32 | step;
      const std::uint64_t start = simt::now_ns();
      const auto future = caller.post(plan.function, argument);
      if (plan.works_while_waiting) result = bench::work(result, plan.work);
      const service::CallResult reply = caller.get(future);
      waited_ns += simt::now_ns() - start;
      if (!plan.works_while_waiting) result = bench::work(result, plan.work);

      if (reply.status == service::CallResult::Status::no_answer) {
        simt::fetch_add(&plan.totals->unanswered, 1);
        return;
      }
      if (reply.status != service::CallResult::Status::ok || reply.value != answer(argument)) {
        simt::fetch_add(&plan.totals->wrong, 1);
      }
    }
    simt::fetch_add(&plan.totals->waited_ns, waited_ns);
    if (plan.work != 0) simt::store(&plan.totals->work_result, result);
  }
};

}  // namespace

simt::Kernel calls_kernel() { return simt::make_kernel<Calls, service::Caller, Plan>(); }

}  // namespace gpumalloc::workloads::callback
