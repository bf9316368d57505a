#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "bench/registry.hpp"

// What the supervisor and a worker say to each other. They are one executable, so an index means
// the same registry entry in both.
namespace gpumalloc::driver {

/// The first request, answered by DeviceOpened or DeviceMissing.
struct OpenDevice {
  simt::Executor executor = simt::Executor::cpu;
  int index = 0;
};

/// Answered by a Measurement or a Failure, after any number of Metrics.
struct RunCase {
  std::optional<std::size_t> backend;
  std::size_t workload = 0;
  std::size_t mode = 0;
  bench::Params params;
  bench::Sampling sampling;
  bench::RunOptions conduct;
};

/// Answered by a Verdict or a Failure, after any number of Metrics.
struct RunCheck {
  std::size_t backend = 0;
  std::size_t check = 0;
  std::uint64_t seed = 0;
};

using Request = std::variant<OpenDevice, RunCase, RunCheck>;

struct DeviceOpened {
  simt::DeviceInfo info;
};

struct DeviceMissing {
  std::string reason;
  std::size_t gpus_found = 0;
};

struct Metric {
  std::string name;
  double value = 0;
};

/// Why a job has no result.
struct Failure {
  enum class Kind : std::uint8_t { unsupported, out_of_memory, timeout, crashed };

  Kind kind = Kind::crashed;
  std::string message;
};

using Reply =
    std::variant<DeviceOpened, DeviceMissing, Metric, Failure, bench::Measurement, bench::Verdict>;

std::string encode(const Request& request);
std::string encode(const Reply& reply);
/// These throw std::exception on bytes that `encode` did not make.
Request decode_request(std::string_view bytes);
Reply decode_reply(std::string_view bytes);

}  // namespace gpumalloc::driver
