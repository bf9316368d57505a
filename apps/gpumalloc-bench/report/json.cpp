#include "apps/gpumalloc-bench/report/json.hpp"

#include <array>
#include <cmath>

#include "apps/gpumalloc-bench/axes/values.hpp"
#include "apps/gpumalloc-bench/report/json_values.hpp"
#include "apps/gpumalloc-bench/stored/results.hpp"
#include "apps/gpumalloc-bench/supervision/settings.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

Json integer_if_whole(double value) {
  if (std::trunc(value) == value && std::abs(value) < 0x1p63)
    return static_cast<std::int64_t>(value);
  return value;
}

Json json_of(const Run& run) {
  Json out;
  out["version"] = run.version;
  set_if_known(out, "commit", run.commit);
  set_if_known(out, "binary_hash", run.binary_hash);
  out["date"] = run.date;
  out["argv"] = run.argv;
  out["executor"] = executor_name(run.device.executor);
  out["device"] = device_json(run.device);
  if (run.stopped_early) out["stopped_early"] = true;
  return out;
}

Json json_of(const PhaseRecord& phase) {
  Json out;
  set_if_known(out, "cold_us", phase.cold_us);
  out["median_us"] = phase.warm.median;
  if (phase.warm.ci95) out["ci95_us"] = std::array{phase.warm.ci95->low, phase.warm.ci95->high};
  set_if_known(out, "noise", phase.warm.noise);
  set_if_known(out, "floor_ratio", phase.floor_ratio());
  set_if_known(out, "requests_per_s", phase.requests_per_s);
  set_if_known(out, "threads_per_s", phase.threads_per_s);
  set_if_known(out, "registers", phase.registers);
  out["samples_us"] = phase.samples_us;
  return out;
}

Json param_json(const bench::Value& value) {
  if (const auto* whole = std::get_if<std::uint64_t>(&value)) return *whole;
  if (const auto* fraction = std::get_if<double>(&value)) return *fraction;
  return value_text(value);
}

/// What a param's digest stands for.
Json input_of(const bench::Value& value) {
  Json out;
  out["path"] = path_of(value);
  if (const auto* histogram = std::get_if<bench::SizeHistogram>(&value)) {
    for (const auto& [size, count] : histogram->bins)
      out["bins"].push_back(std::array{size, count});
  }
  return out;
}

Json json_of(const Record& record) {
  Json out;
  out["run"] = record.run;
  out["allocator"] = record.allocator;
  out["origin"] = record.origin;
  if (record.adapter) {
    set_if_known(out["adapter"], "revision", record.adapter->revision);
    out["adapter"]["smallest_heap"] = record.adapter->smallest_heap;
    out["adapter"]["untimed_round"] = record.adapter->untimed_round;
    set_if_known(out["adapter"], "reuses_memory", record.adapter->reuses_memory);
  }
  out["workload"] = record.workload;
  out["mode"] = record.mode;
  for (const auto& [name, value] : record.params) {
    out["params"][name] = param_json(value);
  }
  for (const auto& [name, value] : record.params) {
    if (!path_of(value).empty()) out["inputs"][name] = input_of(value);
  }
  if (!record.effort.empty()) out["effort"] = record.effort;
  out["status"] = status_name(record.status);
  out["message"] = record.message;
  if (record.counts) {
    out["requests"] = record.counts->requests;
    out["failed"] = record.counts->failed;
    out["fallback"] = record.counts->fallback;
  }
  out["phases"] = Json::object();
  for (const PhaseRecord& phase : record.phases) out["phases"][phase.name] = json_of(phase);
  out["metrics"] = Json::object();
  for (const auto& [name, value] : record.metrics) out["metrics"][name] = integer_if_whole(value);
  out["series"] = record.series;
  return out;
}

/// The inside of an array. One tree for a whole sweep would take many times the memory.
template <class Item>
void append_lines(std::string& document, const std::vector<Item>& items) {
  for (const Item& item : items) {
    document.append(&item == items.data() ? "" : ",").append(line_of(item));
  }
}

}  // namespace

std::string line_of(const Run& run) { return dump(json_of(run)).insert(0, line_start); }

std::string line_of(const Record& record) { return dump(json_of(record)).insert(0, line_start); }

std::string results_json(const Results& results) {
  std::string document = formatted("{}{},{}", schema_opening, stored_schema, runs_opening);
  append_lines(document, results.runs);
  document.append(runs_closing).append(results_opening);
  append_lines(document, results.records);
  document.append(results_closing);
  return document;
}

}  // namespace gpumalloc::driver
