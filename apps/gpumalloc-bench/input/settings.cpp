#include "apps/gpumalloc-bench/input/settings.hpp"

#include <algorithm>
#include <array>
#include <iterator>
#include <limits>
#include <string_view>
#include <utility>

#include "apps/gpumalloc-bench/axes/names.hpp"
#include "apps/gpumalloc-bench/axes/values.hpp"
#include "apps/gpumalloc-bench/support/errors.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

using Text = const std::string&;

constexpr double most_seconds = 1e6;
constexpr std::uint64_t most_samples = 1'000'000;
constexpr std::size_t most_devices = 64;

int parse_device(Text flag, std::string_view text) {
  return static_cast<int>(parse_count(flag, text, 0, std::numeric_limits<int>::max()));
}

std::vector<int> parse_devices(Text flag, Text text) {
  std::vector<int> devices;
  if (lower_case(text) == "all") return devices;
  for (const std::string_view item : split(text, ',')) {
    const int device = parse_device(flag, item);
    // Two workers on one GPU would spoil each other's times.
    if (std::ranges::count(devices, device) == 0) devices.push_back(device);
    if (devices.size() > most_devices) {
      throw UsageError(flag, formatted("names more than {} devices", most_devices));
    }
  }
  return devices;
}

std::vector<Setting> job_settings(JobOptions& jobs, const Setting& device) {
  Supervision& supervision = jobs.supervision;
  return {
      {"executor", "NAME", "auto (the default), gpu or cpu",
       [&](Text flag, Text text) {
         constexpr std::array<std::string_view, 3> names{"auto", "gpu", "cpu"};
         constexpr std::array<std::optional<simt::Executor>, 3> executors{
             std::nullopt, simt::Executor::gpu, simt::Executor::cpu};
         supervision.executor = executors.at(find_name(flag, text, names));
       }},
      device,
      {"seed", "N", "Seeds the workloads and the CPU executor's scheduler (1)",
       [&](Text flag, Text text) {
         jobs.seed = parse_count(flag, text, 0, std::numeric_limits<std::uint64_t>::max());
       }},
      {"timeout", "SECONDS", "Give up on a round of a case, or on a check, after this long (60)",
       [&](Text flag, Text text) {
         supervision.timeout_seconds = parse_real(flag, text, "s", most_seconds);
         if (supervision.timeout_seconds == 0) throw UsageError(flag, "must be above 0");
       }}};
}

std::vector<Setting> sampling_settings(bench::Sampling& sampling) {
  return {
      {"samples", "N", "Take exactly this many warm samples",
       [&](Text flag, Text text) { sampling.samples = parse_count(flag, text, 1, most_samples); }},
      {"max-noise", "PERCENT", "Otherwise, sample until the noise is this low (1)",
       [&](Text flag, Text text) { sampling.max_noise = parse_real(flag, text, "%", 100) / 100; }},
      {"max-time", "SECONDS", "or for this long, checks included (0.5)", [&](Text flag, Text text) {
         sampling.max_seconds = parse_real(flag, text, "s", most_seconds);
       }}};
}

}  // namespace

std::vector<Setting> settings_of(VerifyCommand& verify) {
  const auto read_device = [&](Text flag, Text text) {
    verify.jobs.supervision.device = parse_device(flag, text);
  };
  return job_settings(verify.jobs, {"device", "INDEX", "The GPU to use (0)", read_device, 'd'});
}

std::vector<Setting> settings_of(RunCommand& run) {
  const auto read_devices = [&](Text flag, Text text) { run.devices = parse_devices(flag, text); };
  std::vector<Setting> settings = job_settings(
      run.jobs, {"device", "LIST", "The GPUs to use, or all; each gets a share of the cases (0)",
                 read_devices, 'd'});
  std::ranges::move(sampling_settings(run.sampling), std::back_inserter(settings));
  std::ranges::move(output_settings(run.outputs, "results"), std::back_inserter(settings));
  for (Setting& setting : settings) {
    if (std::ranges::count(effort_keys, setting.name) == 0) continue;
    setting.read = [&run, name = setting.name, read = std::move(setting.read)](Text flag,
                                                                               Text text) {
      read(flag, text);
      run.stated_effort[name] = text;
    };
  }
  return settings;
}

Effort read_effort(const std::map<std::string, std::string>& stated) {
  RunCommand run;
  for (const Setting& setting : settings_of(run)) {
    const auto text = stated.find(setting.name);
    if (text != stated.end()) setting.read("a stored result's " + setting.name, text->second);
  }
  return run.effort();
}

Shard parse_shard(const std::string& flag, const std::string& text) {
  const auto parts = split(text, '/');
  if (parts.size() != 2) throw UsageError(flag, formatted("'{}' is not I/N, such as 0/4", text));
  const std::uint64_t count = parse_count(flag, parts[1], 1, most_cases);
  const std::uint64_t index = parse_count(flag, parts[0], 0, most_cases);
  if (index >= count) {
    throw UsageError(
        flag, formatted("there is no shard {}; they are numbered from 0 to {}", index, count - 1));
  }
  return {index, count};
}

}  // namespace gpumalloc::driver
