#include "apps/gpumalloc-bench/report/write_results.hpp"

#include <system_error>

#include "apps/gpumalloc-bench/report/csv.hpp"
#include "apps/gpumalloc-bench/report/json.hpp"
#include "apps/gpumalloc-bench/report/results_tables.hpp"
#include "apps/gpumalloc-bench/support/console.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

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

std::string render_results(const Results& results, Format format) {
  if (format == Format::json) return results_json(results);
  if (format == Format::csv) return results_csv(results);
  return draw_markdown(results_tables(results));
}

bool write_results(const Results& results, const Outputs& outputs) {
  bool all_written = outputs.write([&](Format format) { return render_results(results, format); });
  if (!outputs.takes_standard_output()) {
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
