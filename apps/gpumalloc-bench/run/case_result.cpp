#include "apps/gpumalloc-bench/run/case_result.hpp"

#include <cmath>
#include "apps/gpumalloc-bench/plan/values.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

void add_param(Result& result, const std::string& name, const bench::Value& value) {
  Json& param = result.params[name] = value_text(value);
  if (const auto* whole = std::get_if<std::uint64_t>(&value)) param = *whole;
  if (const auto* fraction = std::get_if<double>(&value)) param = *fraction;
  if (path_of(value).empty()) return;
  Input& input = result.inputs.emplace_back(Input{name, path_of(value)});
  if (const auto* histogram = std::get_if<bench::SizeHistogram>(&value)) {
    for (const auto& [size, count] : histogram->bins) input.bins.push_back({size, count});
  }
}

Phase summarize_phase(bench::Phase measured) {
  const bench::Summary warm = bench::summarize(measured.samples_us);
  Phase phase{std::move(measured), warm.median, warm.ci95, warm.noise};
  const auto per_second = [&](double served) {
    return served > 0 && warm.median > 0 ? std::optional(served / warm.median * 1e6) : std::nullopt;
  };
  phase.requests_per_s = per_second(phase.requests_served);
  phase.threads_per_s = per_second(phase.threads_served);
  return phase;
}

std::string exhaustion_message(const bench::Case& spec, const bench::Measurement& measurement) {
  std::string message =
      fmt::format("{} of {} requests got null", measurement.failed, measurement.requests);
  if (!spec.params.contains("heap")) return message;
  const auto heap = static_cast<double>(bench::param(spec.params, "heap"));
  const auto footprint = measurement.metrics.find("footprint_bytes");
  const bool took_more = spec.backend->info.is_external() &&
                         footprint != measurement.metrics.end() && footprint->second > heap;
  const double percent = 100 * measurement.bytes_asked / (took_more ? footprint->second : heap);
  // A small share matters most, since it shows a limit other than the heap's size.
  const std::string share =
      percent < 100 ? fmt::format("{:.3g}", percent) : fmt::format("{:.0f}", percent);
  return fmt::format("{}; the case asks for {}% of {}", message, share,
                     took_more ? "what the backend took" : "the heap");
}

}  // namespace

Result describe_case(const bench::Case& spec) {
  const AllocatorInfo& info = spec.backend->info;
  Result result{.allocator = std::string(info.name),
                .origin = std::string(info.origin),
                .workload = std::string(spec.workload->name),
                .mode = std::string(spec.mode->name)};
  if (info.is_external())
    result.adapter = {std::string(info.revision), info.smallest_heap, info.needs_untimed_round,
                      info.reuses_memory};
  for (const bench::Option& option : spec.workload->options) {
    const auto given = spec.params.find(option.name);
    if (given != spec.params.end()) add_param(result, given->first, given->second);
  }
  add_param(result, "seed", spec.params.at("seed"));
  return result;
}

Result make_result(const bench::Case& spec, bench::Measurement measurement) {
  Result result = describe_case(spec);
  result.metrics = measurement.metrics;
  for (const auto& [name, values] : measurement.series) result.series[name] = values;
  if (measurement.failed_check) {
    // Its counts are left out too: they stop wherever the check did.
    result.status = measurement.leaked ? status::leaked : status::corrupt;
    result.message = *measurement.failed_check;
    for (const bench::Metric& metric : bench::all_metrics({spec.workload, 1})) {
      if (metric.is_time()) result.metrics.erase(metric.name);
    }
  } else {
    result.requests = measurement.requests;
    result.failed = measurement.failed;
    result.fallback = measurement.fallback;
    for (bench::Phase& phase : measurement.phases) {
      if (!phase.samples_us.empty()) result.phases.push_back(summarize_phase(std::move(phase)));
    }
    if (measurement.failed > 0 && !spec.workload->expects_nulls) {
      result.status = status::exhausted;
      result.message = exhaustion_message(spec, measurement);
    }
  }
  if (!measurement.caveat.empty())
    result.message += (result.message.empty() ? "" : "; ") + measurement.caveat;
  std::erase_if(result.metrics, [](const auto& metric) { return !std::isfinite(metric.second); });
  return result;
}

}  // namespace gpumalloc::driver
