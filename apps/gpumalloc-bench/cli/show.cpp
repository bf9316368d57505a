#include <ranges>
#include "apps/gpumalloc-bench/cli/commands.hpp"
#include "apps/gpumalloc-bench/output/csv.hpp"
#include "apps/gpumalloc-bench/output/result_tables.hpp"
#include "apps/gpumalloc-bench/plan/axes.hpp"
#include "apps/gpumalloc-bench/results/merge.hpp"
#include "apps/gpumalloc-bench/support/errors.hpp"
#include "apps/gpumalloc-bench/support/names.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

std::optional<std::string> value_for(const Result& result, const std::string& key) {
  if (key == "allocator") return result.allocator;
  if (key == "workload") return result.workload;
  if (key == "mode") return result.mode;
  return key == "status" ? result.status : result.param(key);
}

/// What a list means among the values that the results have. Numbers are read as an axis reads
/// them.
std::set<std::string> values_meant(const bench::Registry& registry, const std::string& key,
                                   const std::string& list, const std::set<std::string>& present) {
  if (present.contains(list)) return {list};
  const std::string place = "--only " + key;
  const std::vector axes = all_axes(registry);
  const auto axis = std::ranges::find(axes, key, &bench::Option::name);
  std::set<std::string> meant;
  if (axis == axes.end() || (*axis)->kind == bench::OptionKind::word ||
      (*axis)->kind == bench::OptionKind::graph) {
    const std::vector<std::string_view> names(present.begin(), present.end());
    for (const std::size_t index : find_names(place, list, names)) meant.emplace(names[index]);
    return meant;
  }
  // Workloads that share an axis need not share its limits.
  bench::Option any = **axis;
  if (any.kind != bench::OptionKind::share && any.kind != bench::OptionKind::block)
    std::tie(any.least, any.most) = std::pair(0, bench::tebibyte);
  for (const bench::Value& value : parse_axis(any, {list, place})) meant.insert(value_text(value));
  return meant;
}

/// The lists of `--only`, by key. Its repeats have been joined with commas.
std::map<std::string, std::string> read_choices(const ResultFile& file, const std::string& text) {
  std::set<std::string_view> known{"allocator", "workload", "mode", "status"};
  for (const Result& result : file.results) {
    for (const auto& [key, value] : result.params) {
      if (!value.is_null()) known.insert(key);
    }
  }
  const std::vector<std::string_view> keys(known.begin(), known.end());
  std::map<std::string, std::string> lists;
  std::string* list = nullptr;
  for (const auto piece : std::views::split(text, ',')) {
    // With its blanks, which tell `16, 384` from a number.
    const std::string_view item(piece.begin(), piece.end());
    const std::size_t equals = item.find('=');
    if (equals != std::string_view::npos) {
      list = &lists[std::string(keys[find_name("--only", split(item, '=').front(), keys)])];
    } else if (list == nullptr) {
      throw UsageError("--only", fmt::format("'{}' is not KEY=VALUE, such as size=64", item));
    }
    list->append(list->empty() ? "" : ",").append(item.substr(equals + 1));
  }
  return lists;
}

void keep_chosen(const bench::Registry& registry, ResultFile& file, const std::string& text) {
  std::map<std::string, std::set<std::string>> wanted;
  for (const auto& [key, list] : read_choices(file, text)) {
    std::set<std::string> present;
    for (const Result& result : file.results) {
      if (const auto value = value_for(result, key)) present.insert(*value);
    }
    wanted[key] = values_meant(registry, key, list, present);
  }
  // Not `select`: a case keeps its ratio though its floor is not shown.
  std::erase_if(file.results, [&](const Result& result) {
    return std::ranges::any_of(wanted, [&](const auto& choice) {
      const std::optional<std::string> value = value_for(result, choice.first);
      return !value || !choice.second.contains(*value);
    });
  });
  if (file.results.empty()) throw UsageError("--only", "no result is all of those");
}

}  // namespace

int show_command(const Invocation& call) {
  if (call.paths.empty()) throw UsageError("show", "needs a results file");
  const Outputs outputs(read_outputs(call.options), call.paths);
  const std::vector known = bench::all_metrics(call.registry.workloads);
  Merged merged = call.paths.size() == 1 ? Merged{read_results(call.paths[0], {known})}
                                         : merge(call.paths, {known}, Keep::last);
  std::ranges::for_each(merged.notices, notify);
  ResultFile& file = merged.file;
  if (file.results.empty()) throw UsageError(call.paths.front(), "has no results");
  if (const Entry* only = call.options.get("only")) keep_chosen(call.registry, file, only->text);

  const Entry* pivot = call.options.get("pivot");
  const std::string figure = pivot != nullptr ? find_figure(file, pivot->text) : "";
  const std::vector<Table> tables =
      pivot != nullptr ? pivot_tables(file, figure, false) : result_tables(file);
  if (pivot != nullptr && tables.empty())
    throw UsageError("--pivot", fmt::format("no result from a GPU has {}", figure));
  if (pivot != nullptr && tables.size() > 1 && call.options.contains("csv"))
    throw UsageError("--csv", "holds one table; choose one workload with --only, on one device");
  const bool written = outputs.write([&](Format format) {
    if (format == Format::text) return draw_text(tables);
    if (format == Format::markdown) return draw_markdown(tables);
    if (format == Format::latex) return draw_latex(tables);
    return pivot != nullptr ? table_csv(pivot_tables(file, figure, true).at(0)) : results_csv(file);
  });
  return written ? exit_code::success : exit_code::driver_failed;
}

}  // namespace gpumalloc::driver
