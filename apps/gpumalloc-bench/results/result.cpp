#include "apps/gpumalloc-bench/results/result.hpp"

#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

std::string param_value_text(const Json& value) {
  if (value.is_string()) return value.get<std::string>();
  if (value.is_number_unsigned()) return std::to_string(value.get<std::uint64_t>());
  return value.is_number_float() ? fmt::format("{}", value.get<double>()) : value.dump();
}

std::optional<double> cold_us(const std::vector<Phase>& phases) {
  std::optional<double> total;
  for (const Phase& phase : phases) {
    if (phase.cold_us) total = total.value_or(0) + *phase.cold_us;
  }
  return total;
}

/// Of the phases that are sampled in every round.
std::optional<double> worst_noise(const std::vector<Phase>& phases) {
  std::optional<double> worst;
  for (const Phase& phase : phases) {
    if (phase.is_drain()) continue;
    if (!phase.noise) return std::nullopt;
    worst = std::max(worst, phase.noise);
  }
  return worst;
}

}  // namespace

std::optional<std::string> Result::param(const std::string& name) const {
  const auto found = params.find(name);
  if (found == params.end() || found->second.is_null()) return std::nullopt;
  return param_value_text(found->second);
}

std::map<std::string, std::string> Result::sorted_params() const {
  std::map<std::string, std::string> texts;
  for (const auto& [name, value] : params) {
    if (!value.is_null()) texts.emplace(name, param_value_text(value));
  }
  return texts;
}

std::string Result::identity() const {
  // Quoted where need be, so that no two cases have one text.
  std::string text =
      fmt::format("{} {} {}", shell_word(allocator), shell_word(workload), shell_word(mode));
  for (const auto& [name, value] : sorted_params()) {
    text += fmt::format(" {}={}", shell_word(name), shell_word(value));
  }
  return text;
}

std::optional<double> Result::figure(const std::string& name) const {
  if (name == figure::total) return total_us();
  if (name == figure::cold) return cold_us(phases);
  if (name == figure::floor_ratio) return floor_ratio();
  if (name == figure::noise) return worst_noise(phases);
  if (const Phase* phase = find_named(phases, name)) return phase->median_us;
  // What a case had reached when it failed is no result.
  const auto metric = is_ok() || requests ? metrics.find(name) : metrics.end();
  return metric != metrics.end() ? std::optional(metric->second) : std::nullopt;
}

std::optional<double> Result::total_us() const {
  std::optional<double> total;
  for (const Phase& phase : phases) {
    if (!phase.is_drain()) total = total.value_or(0) + phase.median_us;
  }
  return total;
}

std::optional<double> Result::floor_ratio() const {
  double own_us = 0;
  double floor_us = 0;
  for (const Phase& phase : phases) {
    if (!phase.floor_ratio || *phase.floor_ratio <= 0) continue;
    own_us += phase.median_us;
    floor_us += phase.median_us / *phase.floor_ratio;
  }
  return floor_us > 0 ? std::optional(own_us / floor_us) : std::nullopt;
}

void Result::set_floor(const Result* new_floor) {
  floor = new_floor != nullptr && !is_floor() ? std::optional(new_floor->id) : std::nullopt;
  const bool compares =
      new_floor != nullptr && is_ok() && new_floor->is_ok() && !profiled && !new_floor->profiled;
  for (Phase& phase : phases) {
    const Phase* same = compares ? find_named(new_floor->phases, phase.name) : nullptr;
    phase.floor_ratio.reset();
    if (same != nullptr && same->median_us > 0 && !phase.is_drain()) {
      phase.floor_ratio = phase.median_us / same->median_us;
    }
  }
}

void ResultFile::select(const std::vector<std::size_t>& indices) {
  std::vector<std::optional<std::size_t>> new_ids(results.size());
  std::vector<Result> kept;
  kept.reserve(indices.size());
  for (const std::size_t index : indices) {
    new_ids.at(index) = kept.size();
    kept.push_back(std::move(results[index]));
    kept.back().id = kept.size() - 1;
  }
  for (Result& result : kept) {
    if (!result.floor) continue;
    result.floor = new_ids.at(*result.floor);
    if (!result.floor) result.set_floor(nullptr);
  }
  results = std::move(kept);
}

Device describe_device(const simt::DeviceInfo& device) {
  return {device.name,    device.index, device.sms,          device.memory_bytes, device.driver,
          device.toolkit, device.uuid,  device.architecture, device.clock_step_us};
}

}  // namespace gpumalloc::driver
