#include "apps/gpumalloc-bench/commands/measuring.hpp"

#include <array>
#include <ctime>
#include <exception>
#include <optional>
#include <stdexcept>
#include <system_error>

#include "apps/gpumalloc-bench/cases/case_arguments.hpp"
#include "apps/gpumalloc-bench/keeping/growing_file.hpp"
#include "apps/gpumalloc-bench/report/write_results.hpp"
#include "apps/gpumalloc-bench/schedule/campaign.hpp"
#include "apps/gpumalloc-bench/support/build.hpp"
#include "apps/gpumalloc-bench/support/console.hpp"
#include "apps/gpumalloc-bench/support/errors.hpp"
#include "apps/gpumalloc-bench/support/signals.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

std::string utc_now() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  if (::gmtime_r(&now, &parts) == nullptr) throw std::runtime_error("the clock is out of range");
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", &parts)};
}

}  // namespace

Run describe_run(const RunCommand& command, const simt::DeviceInfo& device) {
  return {std::string(version()), std::string(commit()),
          binary_hash(),          utc_now(),
          command.argv,           device};
}

void list_tasks(const Agenda& agenda) {
  std::string lines;
  for (std::size_t task = 0; task < agenda.tasks().size(); ++task) {
    if (agenda.record_of(task) == nullptr)
      lines += case_arguments(agenda.tasks()[task].spec) + '\n';
  }
  print(lines);
}

int measure_and_write(Agenda& agenda, Crew& crew, const Run& run, Outputs& outputs,
                      Progress::Style style) {
  const auto shares = agenda.begin(run, crew.devices());
  Outputs::Output* const json = agenda.is_complete() ? nullptr : outputs.json_file();
  std::optional<GrowingFile> file;
  const auto on_file = [&](const auto& write) {
    try {
      if (json != nullptr) write();
    } catch (const std::system_error& error) {
      throw std::runtime_error(json->failure(error));
    }
  };
  on_file([&] { file.emplace(json->destination, agenda.so_far()); });

  int code = exit_code::success;
  const auto stop_early = [&](const std::exception& cause, int code_for_cause) {
    notify(formatted("{}; keeping the {} of {} cases that finished", cause.what(),
                     agenda.finished(), agenda.tasks().size()));
    code = code_for_cause;
  };
  try {
    run_campaign(agenda, crew, shares, style,
                 [&](const Record& record) { on_file([&] { file->append(record); }); });
    if (agenda.has_failures()) code = exit_code::case_failed;
  } catch (const Interrupted& interruption) {
    stop_early(interruption, exit_code::interrupted + interruption.signal);
  } catch (const std::exception& error) {
    stop_early(error, exit_code::driver_failed);
  }
  return write_results(agenda.close(), outputs) ? code : exit_code::driver_failed;
}

}  // namespace gpumalloc::driver
