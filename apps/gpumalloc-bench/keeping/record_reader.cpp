#include "apps/gpumalloc-bench/keeping/record_reader.hpp"

// So that an error names the key. No JSON value leaves this file.
#define JSON_DIAGNOSTICS 1

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "apps/gpumalloc-bench/axes/values.hpp"
#include "apps/gpumalloc-bench/report/json.hpp"
#include "apps/gpumalloc-bench/stored/writer.hpp"
#include "apps/gpumalloc-bench/supervision/settings.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

using Json = nlohmann::ordered_json;

template <class T>
void get_if_there(const Json& object, const char* key, std::optional<T>& target) {
  if (object.contains(key)) target = object[key].get<T>();
}

template <class Items>
const auto& find_named(const Items& items, const std::string& name) {
  const auto found = std::ranges::find(items, name, &Items::value_type::name);
  if (found == items.end()) throw std::runtime_error(formatted("'{}' is unknown", name));
  return *found;
}

/// Apart from the order of keys and the spelling of numbers, which another tool may have changed.
void require_same(std::string_view stored, std::string_view written) {
  if (written.ends_with(stored)) return;
  const auto patch =
      nlohmann::json::diff(nlohmann::json::parse(stored), nlohmann::json::parse(written));
  if (patch.empty()) return;
  throw std::runtime_error(formatted("{} would be lost", patch[0].at("path").get<std::string>()));
}

bench::Value value_from_file(const std::string& digest, const Json& input) {
  const auto path = input.at("path").get<std::string>();
  if (!input.contains("bins")) {
    return bench::GraphSource{
        .digest = std::stoull(digest.substr(digest.find(':') + 1), nullptr, 16), .path = path};
  }
  bench::SizeHistogram histogram{.path = path};
  for (const Json& bin : input["bins"]) histogram.bins.push_back({bin.at(0), bin.at(1)});
  return histogram;
}

bench::Value param_of(const Json& result, const std::string& name,
                      const bench::Workload& workload) {
  const Json& value = result["params"][name];
  if (value.is_number_float() && std::trunc(value.get<double>()) != value.get<double>()) {
    return value.get<double>();
  }
  if (!value.is_string()) return value.get<std::uint64_t>();
  const auto text = value.get<std::string>();
  if (result.contains("inputs") && result["inputs"].contains(name)) {
    return value_from_file(text, result["inputs"][name]);
  }
  return parse_axis(find_named(workload.options, name), text).at(0);
}

Status status_named(const std::string& name) {
  for (const Status status :
       {Status::ok, Status::exhausted, Status::unsupported, Status::timeout, Status::crashed,
        Status::corrupt, Status::leaked, Status::out_of_memory}) {
    if (status_name(status) == name) return status;
  }
  throw std::runtime_error(formatted("'{}' is no status", name));
}

PhaseRecord phase_of(const std::string& name, const Json& json) {
  PhaseRecord phase;
  phase.name = name;
  get_if_there(json, "cold_us", phase.cold_us);
  json.at("median_us").get_to(phase.warm.median);
  if (json.contains("ci95_us")) phase.warm.ci95 = {json["ci95_us"].at(0), json["ci95_us"].at(1)};
  get_if_there(json, "noise", phase.warm.noise);
  get_if_there(json, "floor_ratio", phase.stored_ratio);
  if (phase.stored_ratio && *phase.stored_ratio > 0) {
    phase.floor_us = phase.warm.median / *phase.stored_ratio;
  }
  get_if_there(json, "requests_per_s", phase.requests_per_s);
  get_if_there(json, "threads_per_s", phase.threads_per_s);
  get_if_there(json, "registers", phase.registers);
  json.at("samples_us").get_to(phase.samples_us);
  return phase;
}

}  // namespace

Run read_run(std::string_view json) {
  const Json stored = Json::parse(json);
  Run run;
  stored.at("version").get_to(run.version);
  run.commit = stored.value("commit", "");
  run.binary_hash = stored.value("binary_hash", "");
  stored.at("date").get_to(run.date);
  stored.at("argv").get_to(run.argv);
  const bool on_gpu =
      stored.at("executor").get<std::string>() == executor_name(simt::Executor::gpu);
  run.device.executor = on_gpu ? simt::Executor::gpu : simt::Executor::cpu;
  const Json& device = stored.at("device");
  device.at("name").get_to(run.device.name);
  device.at("index").get_to(run.device.index);
  device.at("sms").get_to(run.device.sms);
  device.at("memory_bytes").get_to(run.device.memory_bytes);
  run.device.driver = device.value("driver", "");
  run.device.toolkit = device.value("toolkit", "");
  run.stopped_early = stored.value("stopped_early", false);
  require_same(json, line_of(run));
  return run;
}

Record read_record(const bench::Registry& registry, std::string_view json) {
  const Json stored = Json::parse(json);
  Record record;
  stored.at("run").get_to(record.run);
  stored.at("allocator").get_to(record.allocator);
  stored.at("origin").get_to(record.origin);
  if (stored.contains("adapter")) {
    const Json& adapter = stored["adapter"];
    record.adapter = {adapter.value("revision", ""), adapter.at("smallest_heap"),
                      adapter.at("untimed_round"), std::nullopt};
    get_if_there(adapter, "reuses_memory", record.adapter->reuses_memory);
  }
  stored.at("workload").get_to(record.workload);
  stored.at("mode").get_to(record.mode);
  const bench::Workload& workload = find_named(registry.workloads, record.workload);
  for (const auto& metric : workload.metrics)
    if (metric.headline) record.headline_metrics.push_back(metric.name);
  for (const auto& param : stored.at("params").items()) {
    record.params.emplace_back(param.key(), param_of(stored, param.key(), workload));
  }
  // Another tool may have sorted the keys, and tables take their columns' order from here.
  std::ranges::stable_sort(record.params, {}, [&](const auto& param) {
    return std::ranges::find(workload.options, param.first, &bench::Option::name);
  });
  if (stored.contains("effort")) stored["effort"].get_to(record.effort);
  record.status = status_named(stored.at("status"));
  stored.at("message").get_to(record.message);
  if (stored.contains("requests")) {
    record.counts = {stored["requests"], stored.at("failed"), stored.at("fallback")};
  }
  for (const auto& phase : stored.at("phases").items()) {
    record.phases.push_back(phase_of(phase.key(), phase.value()));
  }
  stored.at("metrics").get_to(record.metrics);
  stored.at("series").get_to(record.series);
  require_same(json, line_of(record));
  return record;
}

Results read_records(const bench::Registry& registry, const StoredResults& stored) {
  Results results;
  std::string place;
  try {
    for (const StoredRun& run : stored.runs) {
      place = formatted("runs[{}]", results.runs.size());
      results.runs.push_back(read_run(run.json));
    }
    results.records.reserve(stored.results.size());
    for (const StoredResult& result : stored.results) {
      place = formatted("results[{}]", results.records.size());
      results.records.push_back(read_record(registry, result_json(result)));
    }
  } catch (const std::exception& error) {
    std::string_view cause = error.what();
    if (cause.starts_with("[json.")) cause.remove_prefix(cause.find(' ') + 1);
    throw std::runtime_error(formatted("{} is not as this build wrote it: {}", place, cause));
  }
  return results;
}

}  // namespace gpumalloc::driver
