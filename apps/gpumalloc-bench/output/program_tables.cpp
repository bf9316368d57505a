#include <cmath>
#include "allocators/info.hpp"
#include "apps/gpumalloc-bench/output/result_tables.hpp"
#include "apps/gpumalloc-bench/results/advice.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"
#include "preload/interface.hpp"

namespace gpumalloc::driver {
namespace {

constexpr std::size_t most_counted_kernels = 6;
constexpr std::size_t most_changed_kernels = 4;

Table table_with(std::string title, std::size_t words, const std::vector<std::string>& headings) {
  Table table{std::move(title)};
  for (const std::string& heading : headings) {
    table.columns.push_back(
        {heading, table.columns.size() < words ? Table::Align::left : Table::Align::right});
  }
  return table;
}

/// Without its type and its parameters. The instances of a template differ most at their ends.
std::string short_name(std::string_view name) {
  if (name.starts_with("void ")) name.remove_prefix(5);
  int depth = 0;
  for (std::size_t at = name.size(); name.ends_with(')') && at-- > 0;) {
    depth += name[at] == ')' ? 1 : 0;
    if (name[at] != '(' || --depth != 0) continue;
    name = name.substr(0, at);
    break;
  }
  constexpr std::size_t head = 16;
  constexpr std::size_t tail = 27;
  if (name.size() <= head + tail + 1) return std::string(name);
  return fmt::format("{}…{}", name.substr(0, head), name.substr(name.size() - tail));
}

std::string size_cell(std::uint64_t bytes) {
  return metric_text({.unit = bench::Unit::bytes}, static_cast<double>(bytes));
}

Row counts_row(const std::string& name, const preload::KernelCounts& counts) {
  Row row{name, std::to_string(counts.requests)};
  if (counts.requests == 0) {
    row.resize(5, not_measured);
  } else {
    row.push_back(counts.smallest == counts.largest
                      ? std::to_string(counts.largest)
                      : fmt::format("{}-{}", counts.smallest, counts.largest));
    row.push_back(fmt::format(
        "{:.1f}", static_cast<double>(counts.requests) / static_cast<double>(counts.calls)));
    row.push_back(size_cell(counts.peak_live_bytes));
  }
  for (const auto count :
       {counts.nulls, counts.never_freed, counts.double_frees, counts.foreign_frees})
    row.push_back(std::to_string(count));
  return row;
}

Table counts_table(const Result& result) {
  Table table = table_with(fmt::format("What {} asks for", result.param("command").value_or("")), 1,
                           {"kernel", "requests", "bytes", "lanes", "peak live", "nulls",
                            "never freed", "freed twice", "not a block"});
  preload::KernelCounts total;
  preload::KernelCounts others;
  for (const Kernel& kernel : result.kernels) {
    add_counts(total, kernel);
    if (table.rows.size() < most_counted_kernels ||
        kernel.double_frees + kernel.foreign_frees != 0) {
      table.rows.push_back(counts_row(short_name(kernel.name), kernel));
    } else {
      add_counts(others, kernel);
    }
  }
  if (others.requests != 0) table.rows.push_back(counts_row("the others", others));
  if (table.rows.size() != 1 && (result.requests || !table.rows.empty()))
    table.rows.push_back(counts_row("all", total));
  if (!result.message.empty())
    table.notes.push_back(fmt::format("While it was counted, {}.", result.message));
  if (has_wrong_frees(result)) {
    table.notes.emplace_back(
        "Mend those frees first. They damage any allocator, so none was timed.");
  } else if (result.requests == 0U) {
    table.notes.emplace_back("No kernel allocates, so the allocator does not matter here.");
  }
  return table;
}

Table ranking_table(const Ranking& ranking, const std::string& device) {
  Table table =
      table_with("The time of all its kernels on " + device, 2,
                 {"allocator", "status", "ms", "95% interval", "speed-up", "wall s", "runs"});
  for (const Result* result : ranking.all) {
    Row& row = table.rows.emplace_back();
    row = {result->allocator, result->status};
    if (!result->message.empty())
      table.notes.push_back(fmt::format("{}: {}.", result->allocator, result->message));
    if (!result->phases.empty()) {
      const Phase& phase = result->phases.front();
      const auto wall = result->metrics.find("program_s");
      row.insert(row.end(),
                 {number_text(phase.median_us / 1000),
                  phase.ci95_us ? fmt::format("{} to {}", number_text(phase.ci95_us->low / 1000),
                                              number_text(phase.ci95_us->high / 1000))
                                : not_measured,
                  ranking.baseline != nullptr && result->is_ok() && phase.median_us > 0
                      ? number_text(kernels_us(*ranking.baseline) / phase.median_us)
                      : not_measured,
                  wall != result->metrics.end() ? number_text(wall->second) : not_measured,
                  std::to_string(phase.samples_us.size())});
    }
    row.resize(table.columns.size(), not_measured);
  }
  table.notes.emplace_back(
      "Speed-ups are over cuda-malloc, which is CUDA's own malloc, relinked like the others.");
  return table;
}

Table changes_table(const Ranking& ranking, const Result& baseline) {
  std::vector<const Result*> columns{&baseline};
  std::ranges::copy_if(ranking.all, std::back_inserter(columns), [&](const Result* result) {
    return result != &baseline && result != ranking.untouched && result->is_ok();
  });
  columns.resize(std::min<std::size_t>(columns.size(), 5));
  std::vector<std::string> headings{"kernel", "launches"};
  for (const Result* result : columns) headings.push_back(result->allocator + " ms");
  Table table = table_with("The kernels that changed most", 1, headings);

  std::multimap<double, Row, std::greater<>> by_change;
  for (const Kernel& kernel : baseline.kernels) {
    Row row{short_name(kernel.name), std::to_string(kernel.launches)};
    double change = 0;
    for (const Result* result : columns) {
      const Kernel* own = find_named(result->kernels, kernel.name);
      row.push_back(own != nullptr ? number_text(own->time_us / 1000) : not_measured);
      if (own != nullptr) change = std::max(change, std::abs(own->time_us - kernel.time_us));
    }
    by_change.emplace(change, std::move(row));
  }
  for (auto& [change, row] : by_change) {
    if (table.rows.size() < most_changed_kernels) table.rows.push_back(std::move(row));
  }
  return table;
}

std::string times_faster(const Result& one, const Result& other) {
  return number_text(kernels_us(other) / kernels_us(one)) + " times as fast";
}

bool only_cudas_malloc_works(const Ranking& ranking) {
  const auto is_ours = [](const Result* result) { return result->origin != origin::vendor; };
  return std::ranges::any_of(ranking.all, is_ours) &&
         std::ranges::all_of(ranking.all, [&](const Result* result) {
           return !is_ours(result) || is_failure(result->status);
         });
}

std::string verdict(const Ranking& ranking, const Result& choice) {
  if (&choice == ranking.baseline) {
    if (only_cudas_malloc_works(ranking))
      return "It fails under every other allocator. Look for a race of its own that a slow malloc "
             "hides.";
    return ranking.leaders.size() > 1
               ? "Allocation does not matter here: no allocator is clearly faster than CUDA's own."
               : "Keep CUDA's own malloc: no other allocator did as well.";
  }
  std::vector<std::string> tied;
  for (const Result* leader : ranking.leaders) {
    if (leader != &choice) tied.push_back(leader->allocator);
  }
  return fmt::format("Take {}{}.{}", choice.allocator,
                     ranking.baseline != nullptr
                         ? fmt::format(": the kernels run {} as with CUDA's malloc",
                                       times_faster(choice, *ranking.baseline))
                         : "",
                     tied.empty() ? "" : fmt::format(" It ties with {}.", join(tied, ", ")));
}

std::vector<std::string> advice(const Ranking& ranking, const Result* heap) {
  const Result* choice = ranking.choice();
  if (choice == nullptr) return {"No allocator ran the program well, so there is no advice."};
  std::vector<std::string> lines{verdict(ranking, *choice)};
  const Result* untouched = ranking.untouched;
  const bool relinking_helps = untouched != nullptr && ranking.baseline != nullptr &&
                               is_clearly_faster(*ranking.baseline, *untouched);
  if (relinking_helps) {
    lines.push_back(fmt::format("Relinking alone makes them {}. That is no allocator's doing.",
                                times_faster(*ranking.baseline, *untouched)));
  }
  const bool relinking_costs =
      untouched != nullptr &&
      (choice == ranking.baseline ? is_clearly_faster(*untouched, *choice)
                                  : !is_clearly_faster(*choice, *untouched));
  if (relinking_costs) {
    lines = {fmt::format("Leave the program as it is. Untouched it is {} as relinked with {}.",
                         times_faster(*untouched, *choice), choice->allocator)};
  } else if (untouched != nullptr && ranking.baseline != nullptr &&
             is_clearly_faster(*untouched, *ranking.baseline)) {
    lines.push_back(fmt::format("Relinking slows them, so they are only {} as untouched.",
                                times_faster(*choice, *untouched)));
  }
  std::string option;
  if (const auto given = choice->params.find("heap");
      given != choice->params.end() && given->second.is_number_unsigned()) {
    option = " --heap " + bytes_text(given->second);
  } else if (heap != nullptr && heap->allocator == choice->allocator &&
             heap->metrics.contains("heap_bytes")) {
    const std::string size = bytes_text(static_cast<std::uint64_t>(heap->metrics.at("heap_bytes")));
    lines.push_back(fmt::format("With this input, {} ran it without a null on a heap of {}.",
                                choice->allocator, size));
    if (heap->metrics.contains("builtin_heap_bytes"))
      lines.back() += " It also needs a heap of CUDA's of that size.";
    option = " --heap " + size;
  }
  if (!relinking_costs && (choice != ranking.baseline || relinking_helps)) {
    lines.push_back(fmt::format("To switch: gpumalloc-bench exec -a {}{} -- {}", choice->allocator,
                                option, choice->param("command").value_or("")));
  }
  return lines;
}

}  // namespace

std::vector<Table> program_tables(const Section& section) {
  std::vector<Table> tables;
  const Result* heap = nullptr;
  for (const Result* result : section.results) {
    if (result->workload == program_case::counts) tables.push_back(counts_table(*result));
    if (result->workload == program_case::heap) heap = result;
  }
  const Ranking ranking(section.results);
  if (ranking.all.empty()) return tables;
  tables.push_back(ranking_table(ranking, section.device));
  if (ranking.baseline != nullptr) tables.push_back(changes_table(ranking, *ranking.baseline));
  tables.push_back({.title = "Advice", .notes = advice(ranking, heap)});
  return tables;
}

}  // namespace gpumalloc::driver
