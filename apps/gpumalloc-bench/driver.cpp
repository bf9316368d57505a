#include "apps/gpumalloc-bench/driver.hpp"

#include <exception>
#include <variant>

#include "apps/gpumalloc-bench/commands/commands.hpp"
#include "apps/gpumalloc-bench/input/command_line.hpp"
#include "apps/gpumalloc-bench/supervision/worker.hpp"
#include "apps/gpumalloc-bench/support/console.hpp"
#include "apps/gpumalloc-bench/support/errors.hpp"
#include "apps/gpumalloc-bench/support/posix.hpp"
#include "apps/gpumalloc-bench/support/signals.hpp"

namespace gpumalloc::driver {
namespace {

int execute(const bench::Registry& /*registry*/, const PrintCommand& command) {
  print(command.text);
  return exit_code::success;
}

}  // namespace

int drive(const bench::Registry& registry, std::span<const std::string> argv) {
  try {
    reserve_standard_descriptors();
    survive_failed_writes();
    if (argv.size() == 4 && argv[1] == worker_argument) {
      serve(registry, std::stoi(argv[2]), std::stoi(argv[3]));
    }
    return std::visit([&](const auto& command) { return execute(registry, command); },
                      parse_command_line(registry, argv));
  } catch (const UsageError& error) {
    notify(error.what());
    return exit_code::bad_usage;
  } catch (const Interrupted& interruption) {
    notify(interruption.what());
    return exit_code::interrupted + interruption.signal;
  } catch (const std::exception& error) {
    notify(error.what());
    return exit_code::driver_failed;
  }
}

}  // namespace gpumalloc::driver
