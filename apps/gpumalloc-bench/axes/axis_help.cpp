#include "apps/gpumalloc-bench/axes/axis_help.hpp"

#include <algorithm>
#include <utility>

#include "apps/gpumalloc-bench/axes/choices.hpp"
#include "apps/gpumalloc-bench/axes/file_axes.hpp"
#include "apps/gpumalloc-bench/axes/values.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

struct Variant {
  std::string text;
  std::vector<std::string> workloads;
};

AxisHelp describe(const bench::Registry& registry, const bench::Option& first) {
  std::vector<Variant> variants;
  for (const bench::Workload& workload : registry.workloads) {
    const auto own = std::ranges::find(workload.options, first.name, &bench::Option::name);
    if (own == workload.options.end()) continue;
    const std::string text = own->help == first.help
                                 ? defaults_of(*own)
                                 : formatted("{} ({})", own->help, defaults_of(*own));
    auto variant = std::ranges::find(variants, text, &Variant::text);
    if (variant == variants.end()) variant = variants.insert(variant, {text, {}});
    variant->workloads.emplace_back(workload.name);
  }

  AxisHelp help{flags_of(first), formatted("{} ({})", first.help, defaults_of(first)), ""};
  for (std::size_t index = 1; index < variants.size(); ++index) {
    help.text +=
        formatted("\n  in {}: {}", join(variants[index].workloads, ", "), variants[index].text);
  }
  if (variants.size() == 1 && variants[0].workloads.size() == 1)
    help.owner = variants[0].workloads[0];
  return help;
}

}  // namespace

std::vector<AxisHelp> describe_axes(const bench::Registry& registry) {
  std::vector<AxisHelp> axes;
  for (const bench::Option& option : all_options(registry)) {
    axes.push_back(describe(registry, option));
    if (option.name == "size") axes.push_back(describe_histogram_axis());
  }
  return axes;
}

AxisHelp describe_histogram_axis() {
  return {formatted("--{}", histogram_axis), "A CSV file of size and count, to draw sizes from",
          ""};
}

}  // namespace gpumalloc::driver
