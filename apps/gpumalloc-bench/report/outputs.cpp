#include "apps/gpumalloc-bench/report/outputs.hpp"

#include <string>
#include <system_error>

#include "apps/gpumalloc-bench/report/csv.hpp"
#include "apps/gpumalloc-bench/report/json.hpp"
#include "apps/gpumalloc-bench/report/results_tables.hpp"
#include "apps/gpumalloc-bench/support/console.hpp"
#include "apps/gpumalloc-bench/support/errors.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

std::string render(const Results& results, Format format) {
  if (format == Format::json) return results_json(results);
  if (format == Format::csv) return results_csv(results);
  return draw_markdown(results_tables(results));
}

void rescue(const Results& results) {
  const std::string json = results_json(results);
  try {
    notify(formatted("the results are kept in {}", write_rescue_file(json)));
  } catch (const std::system_error& error) {
    notify(formatted("the temporary directory failed too ({}), so the results follow here",
                     error.code().message()));
    print_to_error(json);
  }
}

}  // namespace

Outputs::Outputs(std::span<const OutputRequest> requests) {
  for (const OutputRequest& request : requests) {
    const Destination destination(request.flag, request.path);
    for (const Output& earlier : outputs_) {
      if (!earlier.destination.is_same_as(destination)) continue;
      const std::string place =
          destination.is_standard_output() ? "standard output" : formatted("'{}'", request.path);
      throw UsageError(request.flag, formatted("{} is taken by {}", place, earlier.request.flag));
    }
    // Standard output goes last, since a pager may hold it up.
    outputs_.insert(destination.is_standard_output() ? outputs_.end() : outputs_.begin(),
                    {request, destination});
  }
}

const Outputs::Output* Outputs::json_file() const {
  for (const Output& output : outputs_) {
    if (output.request.format == Format::json && output.destination.is_file()) return &output;
  }
  return nullptr;
}

bool Outputs::write(const Results& results) const {
  bool all_written = true;
  for (const auto& [request, destination] : outputs_) {
    try {
      destination.write(render(results, request.format));
    } catch (const std::system_error& error) {
      notify(formatted("{}: cannot write '{}': {}", request.flag, request.path,
                       error.code().message()));
      all_written = false;
    }
  }
  if (outputs_.empty() || !outputs_.back().destination.is_standard_output()) {
    try {
      print(draw_text(results_tables(results)));
    } catch (const std::system_error& error) {
      notify(error.what());
      all_written = false;
    }
  }
  if (!all_written) rescue(results);
  return all_written;
}

}  // namespace gpumalloc::driver
