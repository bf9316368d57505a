#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "bench/registry.hpp"
#include "simt/device.hpp"
#include "simt/kernel.hpp"

namespace gpumalloc::testing {

inline constexpr std::size_t mebibyte = std::size_t{1} << 20;

/// The CPU, and the GPU if the build has CUDA.
std::vector<simt::Executor> executors();
std::string executor_name(const ::testing::TestParamInfo<simt::Executor>& info);

template <class Functor, class... Args>
void run(simt::Device& device, simt::Shape shape, const Args&... args) {
  device.run(simt::make_kernel<Functor, Args...>(), shape, args...);
}

template <class T>
simt::Buffer<T> zeros(simt::Device& device, std::size_t count) {
  simt::Buffer<T> buffer(device.memory(), count);
  buffer.zero();
  return buffer;
}

/// Skips a GPU test only where there is no GPU.
class OnEachExecutor : public ::testing::TestWithParam<simt::Executor> {
 protected:
  void SetUp() override;

  simt::Device& device() { return *device_; }
  static bool on_cpu() { return GetParam() == simt::Executor::cpu; }
  /// For a `conformance::Probe`, which it must outlive.
  bench::CheckContext context(std::string_view backend_name);

  /// `changes` override a small case: 64 B for 256 threads in blocks of 64, from 16 MiB.
  static bench::Case make_case(std::string_view backend_name, std::string_view workload,
                               std::string_view mode, bench::Params changes);
  bench::Measurement measure(std::string_view backend_name, std::string_view workload,
                             std::string_view mode, const bench::Params& changes,
                             const bench::Sampling& sampling = {.samples = 2});

 private:
  std::shared_ptr<simt::Device> device_;
  bench::Observer observer_;
};

}  // namespace gpumalloc::testing

#define INSTANTIATE_ON_EACH_EXECUTOR(suite)                                               \
  INSTANTIATE_TEST_SUITE_P(, suite, ::testing::ValuesIn(gpumalloc::testing::executors()), \
                           gpumalloc::testing::executor_name)
