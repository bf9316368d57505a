#include "apps/gpumalloc-bench/axes/file_axes.hpp"

#include <unistd.h>

#include <algorithm>
#include <climits>
#include <utility>

#include "apps/gpumalloc-bench/axes/values.hpp"
#include "apps/gpumalloc-bench/support/errors.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"
#include "bench/inputs/graphs/graph.hpp"
#include "bench/inputs/histogram.hpp"
#include "bench/inputs/text_file.hpp"

namespace gpumalloc::driver {
namespace {

using Values = std::vector<bench::Value>;

/// The length of the longest start of `list` that ends with an item and names a file, or zero.
std::size_t leading_path(std::string_view list, const std::filesystem::path& directory) {
  for (std::size_t end = std::min<std::size_t>(list.size(), PATH_MAX); end > 0; --end) {
    const bool ends_item = end == list.size() || list[end] == ',';
    if (ends_item && ::access((directory / list.substr(0, end)).c_str(), F_OK) == 0) return end;
  }
  return 0;
}

template <class Read>
Values read_each(std::string_view flag, std::string_view list, const Read& read) {
  Values values;
  for (const std::string& item : split_paths(list)) {
    if (item.empty()) throw UsageError(flag, "a value is empty");
    try {
      for (bench::Value& value : read(item)) {
        if (std::ranges::count(values, value) == 0) values.push_back(std::move(value));
      }
    } catch (const bench::BadFile& error) {
      throw UsageError(flag, error.what());
    }
  }
  return values;
}

}  // namespace

const bench::Option* size_option(const bench::Workload& workload) {
  const auto found = std::ranges::find(workload.options, "size", &bench::Option::name);
  // A workload that describes its own crowd has only a range to draw from.
  const bool fits = found != workload.options.end() && found->kind == bench::OptionKind::sizes &&
                    workload.uses_allocator() && workload.request_shape == nullptr;
  return fits ? &*found : nullptr;
}

Values read_graph_axis(const bench::Option& option, std::string_view list,
                       std::vector<std::string>& summaries) {
  return read_each(flag_of(option), list, [&](const std::string& item) {
    if (lower_case(item).starts_with(rmat_prefix)) return parse_axis(option, item);
    bench::GraphFile file = bench::file_source(item);
    summaries.push_back(formatted("{}: read {}", item, file.summary));
    return Values{std::move(file.source)};
  });
}

Values read_histogram_axis(std::string_view list, bench::SizeRange limits,
                           std::vector<std::string>& summaries) {
  return read_each(formatted("--{}", histogram_axis), list, [&](const std::string& item) {
    bench::HistogramFile file = bench::read_histogram(item, limits);
    summaries.push_back(formatted("{}: read {}", item, file.summary));
    return Values{std::move(file.histogram)};
  });
}

std::vector<std::string> split_paths(std::string_view list,
                                     const std::filesystem::path& directory) {
  std::vector<std::string> items;
  for (;;) {
    const std::size_t path = leading_path(list, directory);
    const std::size_t end = path > 0 ? path : std::min(list.find(','), list.size());
    items.emplace_back(path > 0 ? list.substr(0, end) : split(list.substr(0, end), ',').front());
    if (end == list.size()) return items;
    list.remove_prefix(end + 1);
  }
}

}  // namespace gpumalloc::driver
