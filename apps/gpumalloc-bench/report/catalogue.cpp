#include "apps/gpumalloc-bench/report/catalogue.hpp"

#include <array>

#include "apps/gpumalloc-bench/axes/file_axes.hpp"
#include "apps/gpumalloc-bench/report/json_values.hpp"
#include "apps/gpumalloc-bench/supervision/settings.hpp"

namespace gpumalloc::driver {
namespace {

void set_if_limited(Json& object, const char* key, std::size_t limit) {
  if (limit != unlimited) object[key] = limit;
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
  constexpr std::array kinds{"count", "bytes", "sizes", "block", "word", "graph", "share"};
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

}  // namespace

std::string catalogue_json(const bench::Registry& registry,
                           std::span<const simt::DeviceInfo> devices) {
  Json out;
  out["backends"] = array_of(registry.backends);
  out["modes"] = array_of(bench::modes);
  out["workloads"] = array_of(registry.workloads);
  out["devices"] = Json::array();
  for (const simt::DeviceInfo& device : devices) {
    Json& entry = out["devices"].emplace_back(device_json(device));
    entry["executor"] = executor_name(device.executor);
    if (device.sm_groups.count > 0) entry["sm_step"] = device.sm_groups.size;
  }
  return dump(out, 2) + '\n';
}

}  // namespace gpumalloc::driver
