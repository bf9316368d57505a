#include <string>
#include <vector>

#include "apps/gpumalloc-bench/axes/axis_help.hpp"
#include "apps/gpumalloc-bench/axes/file_axes.hpp"
#include "apps/gpumalloc-bench/axes/values.hpp"
#include "apps/gpumalloc-bench/commands/commands.hpp"
#include "apps/gpumalloc-bench/report/catalogue.hpp"
#include "apps/gpumalloc-bench/report/outputs.hpp"
#include "apps/gpumalloc-bench/report/table.hpp"
#include "apps/gpumalloc-bench/support/console.hpp"
#include "apps/gpumalloc-bench/support/errors.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

struct Devices {
  std::vector<simt::DeviceInfo> found;
  std::vector<std::string> notes;
};

Devices find_devices() {
  Devices devices;
  try {
    devices.found = simt::list_gpus();
  } catch (const simt::Error& error) {
    devices.notes.push_back(formatted("No usable GPU: {}", error.what()));
  }
  devices.found.push_back(simt::open_cpu()->info());
  return devices;
}

std::string limits_of(const AllocatorInfo& info) {
  std::vector<std::string> limits;
  if (info.largest_request != unlimited) {
    limits.push_back("requests up to " + bytes_text(info.largest_request));
  }
  limits.push_back("heap from " + bytes_text(info.smallest_heap));
  if (info.uses_builtin_heap() && info.builtin_heap_above > 0) {
    limits.push_back("built-in heap above " + bytes_text(info.builtin_heap_above));
  }
  if (!info.reuses_memory) limits.emplace_back("never reuses");
  if (info.needs_untimed_round) limits.emplace_back("no cold round");
  if (!info.runs_on_cpu) limits.emplace_back("GPU only");
  return join(limits, ", ");
}

Table backends_table(const bench::Registry& registry) {
  Table table{"Backends (--allocator)", {{"name"}, {"origin"}, {"description"}}, {}, {}};
  std::vector<std::string> defaults;
  for (const bench::Backend& backend : registry.backends) {
    const AllocatorInfo& info = backend.info;
    table.rows.push_back(
        {std::string(info.name), std::string(info.origin), std::string(info.description)});
    if (!info.revision.empty())
      table.rows.push_back({"", "", formatted("revision {}", info.revision)});
    table.rows.push_back({"", "", "limits: " + limits_of(info)});
    if (backend.in_default_set) defaults.emplace_back(info.name);
  }
  table.notes.push_back("The default set: " + join(defaults, ", "));
  return table;
}

Table modes_table() {
  Table table{"Modes (--mode)", {{"name"}, {"description"}}, {}, {}};
  for (const bench::Mode& mode : bench::modes) {
    table.rows.push_back({std::string(mode.name), std::string(mode.description)});
  }
  return table;
}

Table workload_table(const bench::Workload& workload) {
  Table table{formatted("Workload {} (--workload): {}", workload.name, workload.description),
              {{"option"}, {"default"}, {"description"}},
              {},
              {}};
  for (const bench::Option& option : workload.options) {
    table.rows.push_back({flags_of(option), defaults_of(option), std::string(option.help)});
    if (&option == size_option(workload)) {
      const AxisHelp histogram = describe_histogram_axis();
      table.rows.push_back({histogram.flags, "", histogram.text});
    }
  }
  return table;
}

Table devices_table(const Devices& devices) {
  constexpr auto right = Table::Align::right;
  Table table{"Devices (--executor, --device)",
              {{"executor"}, {"device", right}, {"name"}, {"SMs", right}, {"MiB", right}},
              {},
              devices.notes};
  for (const simt::DeviceInfo& device : devices.found) {
    table.rows.push_back({std::string(executor_name(device.executor)), std::to_string(device.index),
                          device.name, std::to_string(device.sms),
                          std::to_string(device.memory_bytes >> 20U)});
  }
  return table;
}

}  // namespace

int execute(const bench::Registry& registry, const ListCommand& command) {
  const Devices devices = find_devices();
  if (command.json_path) {
    const std::vector<OutputRequest> requests{{Format::json, "--json", *command.json_path}};
    const Outputs outputs(requests, {}, Outputs::Claim::lock);
    if (!outputs.write([&](Format) { return catalogue_json(registry, devices.found); })) {
      return exit_code::driver_failed;
    }
    if (outputs.takes_standard_output()) return exit_code::success;
  }

  std::vector tables{backends_table(registry), modes_table()};
  for (const bench::Workload& workload : registry.workloads) {
    tables.push_back(workload_table(workload));
  }
  tables.push_back(devices_table(devices));
  print(draw_text(tables));
  return exit_code::success;
}

}  // namespace gpumalloc::driver
