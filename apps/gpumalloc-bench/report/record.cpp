#include "apps/gpumalloc-bench/report/record.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "apps/gpumalloc-bench/axes/values.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

std::optional<double> per_second(double served, double microseconds) {
  if (served <= 0 || microseconds <= 0) return std::nullopt;
  return served / microseconds * 1e6;
}

PhaseRecord summarize_phase(bench::Phase phase) {
  PhaseRecord record;
  record.name = std::move(phase.name);
  record.cold_us = phase.cold_us;
  record.warm = bench::summarize(phase.samples_us);
  record.requests_per_s = per_second(phase.requests_served, record.warm.median);
  record.threads_per_s = per_second(phase.threads_served, record.warm.median);
  record.registers = phase.registers;
  record.samples_us = std::move(phase.samples_us);
  return record;
}

std::string exhaustion_message(const bench::Measurement& measurement, const Record& record) {
  std::string message =
      formatted("{} of {} requests got null", measurement.failed, measurement.requests);
  if (record.param("heap") == nullptr) return message;
  const auto heap = static_cast<double>(std::get<std::uint64_t>(*record.param("heap")));
  const auto footprint = record.metrics.find("footprint_bytes");
  const bool took_more =
      record.adapter && footprint != record.metrics.end() && footprint->second > heap;
  const double percent = 100 * measurement.bytes_asked / (took_more ? footprint->second : heap);
  // A small share matters most, since it shows a limit other than the heap's size.
  const std::string share =
      percent < 100 ? formatted("{:.3g}", percent) : formatted("{:.0f}", percent);
  return formatted("{}; the case asks for {}% of {}", message, share,
                   took_more ? "what the backend took" : "the heap");
}

void drop_times(Record& record) {
  const auto is_time = [](const auto& entry) {
    return entry.first.ends_with("_us") || entry.first.ends_with("_ns");
  };
  std::erase_if(record.metrics, is_time);
  std::erase_if(record.series, is_time);
}

void add_measurement(Record& record, bench::Measurement measurement, bool expects_nulls) {
  for (const auto& [name, value] : measurement.metrics) record.metrics[name] = value;
  record.series = std::move(measurement.series);

  if (measurement.failed_check) {
    // Its counts are left out too: they stop wherever the check did.
    record.status = measurement.leaked ? Status::leaked : Status::corrupt;
    record.message = *measurement.failed_check;
    drop_times(record);
  } else {
    record.counts = {measurement.requests, measurement.failed, measurement.fallback};
    for (bench::Phase& phase : measurement.phases) {
      if (!phase.samples_us.empty()) record.phases.push_back(summarize_phase(std::move(phase)));
    }
    if (measurement.failed > 0 && !expects_nulls) {
      record.status = Status::exhausted;
      record.message = exhaustion_message(measurement, record);
    }
  }
  if (!measurement.caveat.empty()) {
    record.message += (record.message.empty() ? "" : "; ") + measurement.caveat;
  }
}

}  // namespace

std::string_view status_name(Status status) {
  constexpr std::array names{"ok",      "exhausted", "unsupported", "timeout",
                             "crashed", "corrupt",   "leaked",      "out-of-memory"};
  return names.at(static_cast<std::size_t>(status));
}

bool is_failure(Status status) {
  return status == Status::timeout || status == Status::crashed || status == Status::corrupt ||
         status == Status::leaked || status == Status::out_of_memory;
}

Status status_of(const Failure& failure) {
  if (failure.kind == Failure::Kind::timeout) return Status::timeout;
  if (failure.kind == Failure::Kind::out_of_memory) return Status::out_of_memory;
  return failure.kind == Failure::Kind::crashed ? Status::crashed : Status::unsupported;
}

std::optional<double> PhaseRecord::floor_ratio() const {
  if (stored_ratio) return stored_ratio;
  if (!floor_us || *floor_us <= 0) return std::nullopt;
  return warm.median / *floor_us;
}

const bench::Value* Record::param(std::string_view name) const {
  const auto found = std::ranges::find(params, name, &decltype(params)::value_type::first);
  return found != params.end() ? &found->second : nullptr;
}

std::optional<double> Record::floor_ratio() const {
  double own = 0;
  double floor = 0;
  for (const PhaseRecord& phase : phases) {
    if (!phase.floor_us) continue;
    own += phase.warm.median;
    floor += *phase.floor_us;
  }
  return floor > 0 ? std::optional(own / floor) : std::nullopt;
}

CaseIdentity identity_of(const Record& record) {
  CaseIdentity identity{record.workload, {}, record.allocator, record.mode};
  for (const auto& [name, value] : record.params) identity.params[name] = value_text(value);
  return identity;
}

Record make_record(const bench::Case& spec, Outcome<bench::Measurement> outcome) {
  Record record;
  record.allocator = spec.backend->info.name;
  record.origin = spec.backend->info.origin;
  if (const AllocatorInfo& info = spec.backend->info; info.is_external()) {
    record.adapter = {std::string(info.revision), info.smallest_heap, info.needs_untimed_round,
                      info.reuses_memory};
  }
  for (const auto& metric : spec.workload->metrics)
    if (metric.headline) record.headline_metrics.push_back(metric.name);
  record.workload = spec.workload->name;
  record.mode = spec.mode->name;
  for (const bench::Option& option : spec.workload->options) {
    const auto given = spec.params.find(option.name);
    if (given != spec.params.end()) record.params.emplace_back(*given);
  }
  record.params.emplace_back("seed", spec.params.at("seed"));
  record.metrics = std::move(outcome.metrics);

  if (const auto* failure = std::get_if<Failure>(&outcome.result)) {
    record.status = status_of(*failure);
    record.message = failure->message;
  } else {
    add_measurement(record, std::get<bench::Measurement>(std::move(outcome.result)),
                    spec.workload->expects_nulls);
  }
  record.metrics["wall_s"] = outcome.wall_seconds;
  std::erase_if(record.metrics, [](const auto& metric) { return !std::isfinite(metric.second); });
  return record;
}

void compare_with_floor(Record& record, const Record& floor) {
  if (record.status != Status::ok || floor.status != Status::ok) return;
  const auto is_shared = [&](const auto& entry) {
    const bench::Value* own = record.param(entry.first);
    return own != nullptr && *own == entry.second;
  };
  if (record.workload != floor.workload || !std::ranges::all_of(floor.params, is_shared)) return;
  for (PhaseRecord& phase : record.phases) {
    const auto same = std::ranges::find(floor.phases, phase.name, &PhaseRecord::name);
    if (same != floor.phases.end() && phase.name != bench::drain_phase)
      phase.floor_us = same->warm.median;
  }
}

}  // namespace gpumalloc::driver
