#include "apps/gpumalloc-bench/plan/axes.hpp"

#include <unistd.h>
#include <algorithm>
#include <climits>
#include "apps/gpumalloc-bench/support/errors.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"
#include "bench/inputs/graphs/graph.hpp"
#include "bench/inputs/histogram.hpp"
#include "bench/inputs/text_file.hpp"

namespace gpumalloc::driver {
namespace {

/// The length of the longest start of `list` that ends with an item and names a file, or zero.
std::size_t leading_path(std::string_view list, const std::filesystem::path& directory) {
  for (std::size_t end = std::min<std::size_t>(list.size(), PATH_MAX); end > 0; --end) {
    const bool ends_item = end == list.size() || list[end] == ',';
    if (ends_item && ::access((directory / list.substr(0, end)).c_str(), F_OK) == 0) return end;
  }
  return 0;
}

}  // namespace

std::vector<const bench::Option*> all_axes(const bench::Registry& registry) {
  std::vector<const bench::Option*> axes;
  for (const bench::Workload& workload : registry.workloads) {
    for (const bench::Option& option : workload.options) {
      if (std::ranges::count(axes, option.name, &bench::Option::name) == 0) axes.push_back(&option);
    }
  }
  return axes;
}

const bench::Option* axis_of(const bench::Workload& workload, std::string_view name) {
  const auto found = std::ranges::find(workload.options, name, &bench::Option::name);
  return found != workload.options.end() ? &*found : nullptr;
}

const bench::Option* size_axis(const bench::Workload& workload) {
  const bench::Option* size = axis_of(workload, "size");
  // A workload that describes its own requests has only a range to draw from.
  const bool fits = size != nullptr && size->kind == bench::OptionKind::sizes &&
                    workload.uses_allocator() && workload.request_shape == nullptr;
  return fits ? size : nullptr;
}

std::vector<std::string> split_paths(std::string_view list,
                                     const std::filesystem::path& directory) {
  std::vector<std::string> items;
  for (;;) {
    const std::size_t path = leading_path(list, directory);
    const std::size_t end = path > 0 ? path : std::min(list.find(','), list.size());
    items.emplace_back(path > 0 ? list.substr(0, end) : split(list.substr(0, end), ',').front());
    if (items.back() == "-" && directory.empty()) items.back() = standard_input;
    if (end == list.size()) return items;
    list.remove_prefix(end + 1);
  }
}

std::size_t bins_in(const Values& values) {
  std::size_t bins = 0;
  for (const bench::Value& value : values) {
    if (const auto* histogram = std::get_if<bench::SizeHistogram>(&value))
      bins += histogram->bins.size();
  }
  return bins;
}

const Values& AxisValues::read(const bench::Option* option, const Entry& list,
                               bench::SizeRange limits) {
  Values& values = values_[{option, list.text, limits}];
  if (!values.empty()) return values;
  if (option != nullptr && option->kind != bench::OptionKind::graph) {
    values = parse_axis(*option, list);
  } else {
    Values found;
    for (const std::string& item : split_paths(list.text)) {
      for (bench::Value& value : read_file(option, {item, list.place}, limits)) {
        if (std::ranges::count(found, value) == 0) found.push_back(std::move(value));
      }
    }
    values = std::move(found);
  }
  count_ += values.size() + bins_in(values);
  return values;
}

Values AxisValues::read_file(const bench::Option* option, const Entry& item,
                             bench::SizeRange limits) try {
  if (item.text.empty()) throw UsageError(item.place, "a value is empty");
  const auto noted = [&](const auto& file) {
    const auto& [value, summary] = file;
    if (std::ranges::count(paths_, item.text) == 0) {
      paths_.push_back(item.text);
      summaries_.push_back(fmt::format("{}: read {}", item.text, summary));
    }
    return Values{value};
  };
  if (option == nullptr) return noted(bench::read_histogram(item.text, limits));
  if (lower_case(item.text).starts_with(rmat_prefix)) return parse_axis(*option, item);
  return noted(bench::file_source(item.text));
} catch (const bench::BadFile& error) {
  throw UsageError(item.place, error.what());
}

}  // namespace gpumalloc::driver
