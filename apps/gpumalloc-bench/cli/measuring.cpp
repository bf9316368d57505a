#include "apps/gpumalloc-bench/cli/measuring.hpp"

#include <fmt/chrono.h>
#include <sys/utsname.h>
#include <ctime>
#include <fstream>
#include "apps/gpumalloc-bench/results/json.hpp"
#include "apps/gpumalloc-bench/support/build.hpp"
#include "apps/gpumalloc-bench/support/errors.hpp"
#include "apps/gpumalloc-bench/support/signals.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"
#include "bench/inputs/digest.hpp"

namespace gpumalloc::driver {
namespace {

/// It tells builds apart, and is no signature. Empty if the executable cannot be read.
std::string binary_hash() {
  std::ifstream file(own_executable, std::ios::binary);
  bench::Digest digest;
  for (std::string piece(std::size_t{1} << 16, '\0'); file;) {
    file.read(piece.data(), std::ssize(piece));
    digest.add(std::hash<std::string>{}(piece));
  }
  return file.eof() ? fmt::format("{:016x}", digest.value()) : "";
}

}  // namespace

Run describe_run(const Invocation& call, const simt::DeviceInfo& device) {
  utsname system{};
  checked(::uname(&system), "uname");
  return {std::string(version()),
          std::string(commit()),
          binary_hash(),
          fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr))),
          {call.argv.begin(), call.argv.end()},
          device.executor,
          describe_device(device),
          system.nodename,
          GPUMALLOC_BUILD_TYPE};
}

int run_and_write(TaskList& list, const Devices& devices, const Run& run, Outputs& outputs,
                  Progress::Style style) {
  const auto shares = list.begin(run, devices.info);
  Destination* const file = list.is_complete() ? nullptr : outputs.json_file();
  if (file != nullptr) file->start(file_body(list.so_far()), file_end);
  int code = exit_code::success;
  try {
    run_tasks(list, devices, shares, style, [&](const Result& result) {
      if (file != nullptr) file->append(file_line(result));
    });
    if (list.has_failures()) code = exit_code::case_failed;
  } catch (const std::exception& error) {
    notify(fmt::format("{}; keeping the {} of {} cases that finished", error.what(),
                       list.finished(), list.tasks().size()));
    const auto* interruption = dynamic_cast<const Interrupted*>(&error);
    code = interruption != nullptr ? exit_code::interrupted + interruption->signal
                                   : exit_code::driver_failed;
  }
  return write_results(list.close(), outputs) ? code : exit_code::driver_failed;
}

}  // namespace gpumalloc::driver
