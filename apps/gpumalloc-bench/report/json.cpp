#include "apps/gpumalloc-bench/report/json.hpp"

#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

#include "apps/gpumalloc-bench/axes/file_axes.hpp"
#include "apps/gpumalloc-bench/axes/values.hpp"
#include "apps/gpumalloc-bench/stored/results.hpp"
#include "apps/gpumalloc-bench/supervision/settings.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

using Json = nlohmann::ordered_json;

/// Arguments and messages need not be UTF-8, and must not cost the results.
std::string dump(const Json& value, int indent = -1) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

template <class T>
void set_if_known(Json& object, const char* key, const std::optional<T>& value) {
  if (value) object[key] = *value;
}

void set_if_known(Json& object, const char* key, const std::string& text) {
  if (!text.empty()) object[key] = text;
}

void set_if_limited(Json& object, const char* key, std::size_t limit) {
  if (limit != unlimited) object[key] = limit;
}

Json integer_if_whole(double value) {
  if (std::trunc(value) == value && std::abs(value) < 0x1p63)
    return static_cast<std::int64_t>(value);
  return value;
}

Json json_of(const simt::DeviceInfo& device) {
  Json out;
  out["name"] = device.name;
  out["index"] = device.index;
  out["sms"] = device.sms;
  out["memory_bytes"] = device.memory_bytes;
  set_if_known(out, "driver", device.driver);
  set_if_known(out, "toolkit", device.toolkit);
  return out;
}

Json json_of(const Run& run) {
  Json out;
  out["version"] = run.version;
  set_if_known(out, "commit", run.commit);
  set_if_known(out, "binary_hash", run.binary_hash);
  out["date"] = run.date;
  out["argv"] = run.argv;
  out["executor"] = executor_name(run.device.executor);
  out["device"] = json_of(run.device);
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
    const auto* number = std::get_if<std::uint64_t>(&value);
    out["params"][name] = number != nullptr ? Json(*number) : Json(value_text(value));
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

Json json_of(const bench::Backend& backend) {
  const AllocatorInfo& info = backend.info;
  Json out;
  out["name"] = info.name;
  out["description"] = info.description;
  out["origin"] = info.origin;
  set_if_known(out, "revision", std::string(info.revision));
  out["default"] = backend.in_default_set;
  set_if_limited(out, "largest_request", info.largest_request);
  out["smallest_heap"] = info.smallest_heap;
  out["reuses_memory"] = info.reuses_memory;
  out["runs_on_cpu"] = info.runs_on_cpu;
  if (info.needs_untimed_round) out["untimed_round"] = true;
  set_if_limited(out, "builtin_heap_above", info.builtin_heap_above);
  return out;
}

Json json_of(const bench::Mode& mode) {
  Json out;
  out["name"] = mode.name;
  out["description"] = mode.description;
  return out;
}

Json json_of(const bench::Option& option) {
  constexpr std::array kinds{"count", "bytes", "sizes", "block", "word", "graph"};
  Json out;
  out["name"] = option.name;
  out["kind"] = kinds.at(static_cast<std::size_t>(option.kind));
  out["help"] = option.help;
  out["gpu_default"] = option.gpu_default;
  out["cpu_default"] = option.cpu_default;
  if (option.kind != bench::OptionKind::word) {
    out["least"] = option.least;
    out["most"] = option.most;
  }
  if (!option.words.empty()) out["words"] = option.words;
  return out;
}

Json json_of(const bench::Workload& workload) {
  Json out;
  out["name"] = workload.name;
  out["description"] = workload.description;
  out["uses_allocator"] = workload.uses_allocator();
  out["takes_size_histogram"] = size_option(workload) != nullptr;
  out["options"] = Json::array();
  for (const bench::Option& option : workload.options) out["options"].push_back(json_of(option));
  return out;
}

template <class Items>
Json array_of(const Items& items) {
  Json out = Json::array();
  for (const auto& item : items) out.push_back(json_of(item));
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
  std::string document = formatted("{{\n  \"schema\": {},\n  \"runs\": [", stored_schema);
  append_lines(document, results.runs);
  document.append("\n  ],").append(results_opening);
  append_lines(document, results.records);
  document.append(results_closing);
  return document;
}

std::string catalogue_json(const bench::Registry& registry,
                           std::span<const simt::DeviceInfo> devices) {
  Json out;
  out["backends"] = array_of(registry.backends);
  out["modes"] = array_of(bench::modes);
  out["workloads"] = array_of(registry.workloads);
  out["devices"] = Json::array();
  for (const simt::DeviceInfo& device : devices) {
    Json& entry = out["devices"].emplace_back(json_of(device));
    entry["executor"] = executor_name(device.executor);
    if (device.sm_groups.count > 0) entry["sm_step"] = device.sm_groups.size;
  }
  return dump(out, 2) + '\n';
}

}  // namespace gpumalloc::driver
