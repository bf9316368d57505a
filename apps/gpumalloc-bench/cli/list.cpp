#include "apps/gpumalloc-bench/cli/commands.hpp"
#include "apps/gpumalloc-bench/cli/options.hpp"
#include "apps/gpumalloc-bench/output/table.hpp"
#include "apps/gpumalloc-bench/plan/axes.hpp"
#include "apps/gpumalloc-bench/results/json.hpp"
#include "apps/gpumalloc-bench/support/errors.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

std::string limits_of(const AllocatorInfo& info) {
  std::vector<std::string> limits;
  if (info.largest_request != unlimited)
    limits.push_back("requests up to " + bytes_text(info.largest_request));
  limits.push_back("heap from " + bytes_text(info.smallest_heap));
  if (info.uses_builtin_heap() && info.builtin_heap_above > 0)
    limits.push_back("built-in heap above " + bytes_text(info.builtin_heap_above));
  if (!info.reuses_memory) limits.emplace_back("never reuses");
  if (info.needs_untimed_round) limits.emplace_back("no cold round");
  if (!info.runs_on_cpu) limits.emplace_back("GPU only");
  return join(limits, ", ");
}

// Each of these adds to both forms of the list.
struct Catalogue {
  std::vector<Table> tables;
  Json json;
};

void list_backends(const bench::Registry& registry, Catalogue& list) {
  Table& table = list.tables.emplace_back(
      Table{"Backends (--allocator)", {{"name"}, {"origin"}, {"description"}}});
  std::vector<std::string> defaults;
  for (const bench::Backend& backend : registry.backends) {
    const AllocatorInfo& info = backend.info;
    table.rows.push_back(
        {std::string(info.name), std::string(info.origin), std::string(info.description)});
    if (!info.revision.empty())
      table.rows.push_back({"", "", fmt::format("revision {}", info.revision)});
    table.rows.push_back({"", "", "limits: " + limits_of(info)});
    if (backend.in_default_set) defaults.emplace_back(info.name);

    Json& json = list.json["backends"].emplace_back(Json{{"name", info.name},
                                                         {"description", info.description},
                                                         {"origin", info.origin},
                                                         {"default", backend.in_default_set},
                                                         {"smallest_heap", info.smallest_heap},
                                                         {"reuses_memory", info.reuses_memory},
                                                         {"runs_on_cpu", info.runs_on_cpu}});
    if (!info.revision.empty()) json["revision"] = info.revision;
    if (info.largest_request != unlimited) json["largest_request"] = info.largest_request;
    if (info.needs_untimed_round) json["untimed_round"] = true;
    if (info.builtin_heap_above != unlimited) json["builtin_heap_above"] = info.builtin_heap_above;
  }
  table.notes.push_back("The default set: " + join(defaults, ", "));
}

void list_modes(Catalogue& list) {
  Table& table = list.tables.emplace_back(Table{"Modes (--mode)", {{"name"}, {"description"}}});
  for (const bench::Mode& mode : bench::modes) {
    table.rows.push_back({std::string(mode.name), std::string(mode.description)});
    list.json["modes"].push_back({{"name", mode.name}, {"description", mode.description}});
  }
}

void list_workload(const bench::Workload& workload, std::span<const OptionSpec> specs,
                   Catalogue& list) {
  constexpr std::array kinds{"count", "bytes", "sizes", "block", "word", "graph", "share"};
  Table& table = list.tables.emplace_back(
      Table{fmt::format("Workload {} (--workload): {}", workload.name, workload.description),
            {{"option"}, {"default"}, {"description"}}});
  const OptionSpec& histogram = *find_named(specs, histogram_axis);
  Json options = Json::array();
  for (const bench::Option& option : workload.options) {
    table.rows.push_back(
        {find_named(specs, option.name)->flags(), defaults_of(option), std::string(option.help)});
    if (&option == size_axis(workload))
      table.rows.push_back({histogram.flags(), "", histogram.help});

    Json& json =
        options.emplace_back(Json{{"name", option.name},
                                  {"kind", kinds.at(static_cast<std::size_t>(option.kind))},
                                  {"help", option.help},
                                  {"gpu_default", option.gpu_default},
                                  {"cpu_default", option.cpu_default}});
    if (option.kind != bench::OptionKind::word)
      json.update({{"least", option.least}, {"most", option.most}});
    if (!option.words.empty()) json["words"] = option.words;
  }
  list.json["workloads"].push_back({{"name", workload.name},
                                    {"description", workload.description},
                                    {"uses_allocator", workload.uses_allocator()},
                                    {"takes_size_histogram", size_axis(workload) != nullptr},
                                    {"options", options}});
}

void list_devices(Catalogue& list) {
  constexpr auto right = Table::Align::right;
  Table& table = list.tables.emplace_back(
      Table{"Devices (--executor, --device)",
            {{"executor"}, {"device", right}, {"name"}, {"SMs", right}, {"MiB", right}}});
  std::vector<simt::DeviceInfo> devices;
  try {
    devices = simt::list_gpus();
  } catch (const simt::Error& error) {
    table.notes.push_back(fmt::format("No usable GPU: {}", error.what()));
  }
  devices.push_back(simt::open_cpu()->info());
  for (const simt::DeviceInfo& device : devices) {
    table.rows.push_back({std::string(executor_name(device.executor)), std::to_string(device.index),
                          device.name, std::to_string(device.sms),
                          std::to_string(device.memory_bytes >> 20U)});

    Json& json = list.json["devices"].emplace_back(json_of(describe_device(device)));
    json["executor"] = executor_name(device.executor);
    if (device.sm_groups.count > 0) json["sm_step"] = device.sm_groups.size;
  }
}

}  // namespace

int list_command(const Invocation& call) {
  const Outputs outputs(read_outputs(call.options), {});
  Catalogue list;
  list_backends(call.registry, list);
  list_modes(list);
  const std::vector specs = options_of(call.registry, "run");
  for (const bench::Workload& workload : call.registry.workloads)
    list_workload(workload, specs, list);
  list_devices(list);
  const bool written = outputs.write([&](Format format) {
    return format == Format::text ? draw_text(list.tables) : json_text(list.json, 2) + '\n';
  });
  return written ? exit_code::success : exit_code::driver_failed;
}

}  // namespace gpumalloc::driver
