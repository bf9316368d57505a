#include "apps/gpumalloc-bench/stored/writer.hpp"

#include <algorithm>
#include <vector>

#include "apps/gpumalloc-bench/stored/layout.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

struct Edit {
  TextSpan span;
  std::string text;
};

/// A bound on what the separator and each edit add to a line.
constexpr std::size_t most_growth = 48;

/// Reserving it saves a second copy of the document while it grows.
std::size_t size_bound(const StoredResults& stored) {
  std::size_t size = 4 * most_growth;
  for (const StoredRun& run : stored.runs) size += run.json.size() + most_growth;
  for (const StoredResult& result : stored.results) {
    size += result.json.size() + (result.phases.size() + 1) * most_growth;
  }
  return size;
}

}  // namespace

std::string result_json(const StoredResult& result) {
  std::vector<Edit> edits{{result.run_span, std::to_string(result.run)}};
  for (const StoredPhase& phase : result.phases) {
    if (!phase.new_floor_ratio) continue;
    const char* key = phase.ratio_span.begin == phase.ratio_span.end ? R"(,"floor_ratio":)" : "";
    edits.push_back({phase.ratio_span, key + json_number(*phase.new_floor_ratio)});
  }
  // From the back, so that the spans stay true.
  std::ranges::sort(edits, std::greater(), [](const Edit& edit) { return edit.span.begin; });
  std::string json = result.json;
  for (const auto& [span, text] : edits) json.replace(span.begin, span.end - span.begin, text);
  return json;
}

std::string stored_json(const StoredResults& stored) {
  std::string json = formatted("{}{},", schema_opening, stored_schema);
  for (const auto& [name, value] : stored.other_members) {
    json += formatted("\n  {}: {},", json_string(name), value);
  }
  json.reserve(json.size() + size_bound(stored));
  const auto add_line = [&json](std::string_view line) {
    json.append(json.back() == '[' ? "" : ",").append(line_start).append(line);
  };
  json += runs_opening;
  for (const StoredRun& run : stored.runs) add_line(run.json);
  json.append(runs_closing).append(results_opening);
  for (const StoredResult& result : stored.results) add_line(result_json(result));
  json += results_closing;
  return json;
}

}  // namespace gpumalloc::driver
