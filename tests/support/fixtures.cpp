#include "tests/support/fixtures.hpp"

#include "tests/support/gpu.hpp"
#include "tests/support/named.hpp"

namespace gpumalloc::testing {
namespace {

/// One for the process, since only the device that sized the built-in heap knows that it did.
std::shared_ptr<simt::Device> shared_gpu() {
  static const std::shared_ptr<simt::Device> gpu = simt::open_gpu(0);
  return gpu;
}

}  // namespace

std::vector<simt::Executor> executors() {
  std::vector<simt::Executor> built{simt::Executor::cpu};
  if constexpr (GPUMALLOC_HAS_CUDA) built.push_back(simt::Executor::gpu);
  return built;
}

std::string executor_name(const ::testing::TestParamInfo<simt::Executor>& info) {
  return info.param == simt::Executor::cpu ? "cpu" : "gpu";
}

void OnEachExecutor::SetUp() {
  if (!on_cpu()) {
    SKIP_WITHOUT_GPU();
  }
  device_ = on_cpu() ? simt::open_cpu() : shared_gpu();
}

bench::CheckContext OnEachExecutor::context(std::string_view backend_name) {
  return {bench::registry(), test::backend_named(backend_name), device(), 1, observer_};
}

bench::Case OnEachExecutor::make_case(std::string_view backend_name, std::string_view workload,
                                      std::string_view mode, bench::Params changes) {
  changes.insert({{"size", bench::SizeRange{64, 64}},
                  {"threads", 256U},
                  {"block", simt::Extent{64}},
                  {"lanes", 32U},
                  {"heap", 16 * mebibyte},
                  {"iterations", 3U},
                  {"live", 1U},
                  {"work", 0U},
                  {"seed", 1U}});
  return {&test::backend_named(backend_name),
          &test::named(bench::registry().workloads, workload, &bench::Workload::name),
          &test::named(bench::modes, mode, &bench::Mode::name), changes};
}

bench::Measurement OnEachExecutor::measure(std::string_view backend_name, std::string_view workload,
                                           std::string_view mode, const bench::Params& changes,
                                           const bench::Sampling& sampling) {
  return bench::run_case(make_case(backend_name, workload, mode, changes), sampling, device(),
                         observer_);
}

}  // namespace gpumalloc::testing
