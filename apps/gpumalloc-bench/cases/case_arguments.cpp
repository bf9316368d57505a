#include "apps/gpumalloc-bench/cases/case_arguments.hpp"

#include <variant>

#include "apps/gpumalloc-bench/axes/file_axes.hpp"
#include "apps/gpumalloc-bench/axes/values.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

std::string argument_of(const bench::Option& option, const bench::Value& value) {
  const std::string path = path_of(value);
  if (path.empty()) return formatted("{} {}", flag_of(option), value_text(value));
  const bool is_histogram = std::holds_alternative<bench::SizeHistogram>(value);
  return formatted("--{} {}", is_histogram ? histogram_axis : option.name, shell_word(path));
}

}  // namespace

std::string case_arguments(const bench::Case& spec) {
  std::string arguments = formatted("-w {} -m {}", spec.workload->name, spec.mode->name);
  if (spec.workload->uses_allocator()) {
    arguments = formatted("-a {} {}", spec.backend->info.name, arguments);
  }
  for (const bench::Option& option : spec.workload->options) {
    const auto given = spec.params.find(option.name);
    if (given == spec.params.end()) continue;
    if (option.name == "threads" && spec.params.contains("blocks-per-sm")) continue;
    arguments += ' ' + argument_of(option, given->second);
  }
  return arguments + formatted(" --seed {}", bench::param(spec.params, "seed"));
}

}  // namespace gpumalloc::driver
