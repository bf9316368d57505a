#include "apps/gpumalloc-bench/output/table.hpp"

#include <algorithm>
#include <string_view>

#include <map>
#include <utility>
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

using Escape = std::string (*)(std::string_view);

std::string escape_markdown(std::string_view text) {
  constexpr std::string_view markup = "\\`*_[]<>|&~$#";
  std::string escaped;
  for (const char c : one_line(text)) {
    if (markup.find(c) != std::string_view::npos) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

/// The headings and then the rows, escaped, with each column's cells padded to one width.
std::vector<Row> lay_out(const Table& table, Escape escape) {
  std::vector<Row> rows = table.with_headings();
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    std::size_t width = 2;  // Markdown's rule needs a colon and a dash.
    for (Row& row : rows) {
      row.at(column) = escape(row.at(column));
      width = std::max(width, display_width(row[column]));
    }
    const bool right = table.columns[column].align == Table::Align::right;
    for (Row& row : rows) {
      std::string& cell = row[column];
      cell.insert(right ? 0 : cell.size(), width - display_width(cell), ' ');
    }
  }
  return rows;
}

std::string text_of(const Table& table) {
  std::string text = one_line(table.title) + "\n\n";
  for (const Row& row : lay_out(table, one_line)) {
    if (row.empty()) continue;
    const std::string line = "  " + join(row, "  ");
    text.append(line, 0, line.find_last_not_of(' ') + 1).push_back('\n');
  }
  if (!table.notes.empty() && !table.columns.empty()) text += '\n';
  for (const std::string& note : table.notes) text += fmt::format("  {}\n", one_line(note));
  if (!table.summary.empty()) text += '\n';
  for (const std::string& line : table.summary) text += fmt::format("  {}\n", one_line(line));
  return text;
}

std::string markdown_of(const Table& table) {
  std::vector<Row> rows = lay_out(table, escape_markdown);
  Row rule;
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    std::string& dashes = rule.emplace_back(display_width(rows.front()[column]), '-');
    if (table.columns[column].align == Table::Align::right) dashes.back() = ':';
  }
  rows.insert(rows.begin() + 1, rule);

  std::string text = fmt::format("### {}\n\n", escape_markdown(table.title));
  for (const Row& row : rows) text += row.empty() ? "" : fmt::format("| {} |\n", join(row, " | "));
  if (!table.notes.empty() && !table.columns.empty()) text += '\n';
  for (const std::string& note : table.notes) text += fmt::format("- {}\n", escape_markdown(note));
  for (const std::string& line : table.summary) {
    const bool is_item = line.starts_with("  ");
    text += is_item ? fmt::format("- {}\n", escape_markdown(line.substr(2)))
                    : fmt::format("\n{}\n\n", escape_markdown(line));
  }
  return text;
}

std::string escape_latex(std::string_view text) {
  static const std::map<std::string_view, std::string_view> symbols{{"\\", "\\textbackslash{}"},
                                                                    {"~", "\\textasciitilde{}"},
                                                                    {"^", "\\textasciicircum{}"},
                                                                    {"<", "\\textless{}"},
                                                                    {">", "\\textgreater{}"},
                                                                    {"|", "\\textbar{}"},
                                                                    {"[", "{[}"},
                                                                    {"*", "{*}"},
                                                                    {"-", "-{}"},
                                                                    {"µ", "\\textmu{}"},
                                                                    {"×", "$\\times$"},
                                                                    {"†", "\\dag{}"},
                                                                    {"‡", "\\ddag{}"},
                                                                    {"§", "\\S{}"},
                                                                    {"…", "\\dots{}"}};
  const std::string line = one_line(text);
  std::string escaped;
  for (std::string_view rest = line; !rest.empty();) {
    const auto symbol = std::ranges::find_if(symbols, [&](const auto& each) {
      // Only two hyphens would join.
      return rest.starts_with(each.first == "-" ? "--" : each.first);
    });
    if (std::string_view("#$%&_{}").find(rest.front()) != std::string_view::npos) escaped += '\\';
    escaped += symbol != symbols.end() ? symbol->second : rest.substr(0, 1);
    rest.remove_prefix(symbol != symbols.end() ? symbol->first.size() : 1);
  }
  return escaped;
}

std::string latex_of(const Table& table) {
  std::string text =
      fmt::format("\\begin{{table}}\n\\centering\n\\caption{{{}}}\n", escape_latex(table.title));
  std::string alignments;
  for (const Table::Column& column : table.columns)
    alignments += column.align == Table::Align::right ? 'r' : 'l';
  if (!alignments.empty()) {
    text += fmt::format("\\begin{{tabular}}{{{}}}\n\\toprule\n", alignments);
    const char* rule = "\\midrule\n";
    for (const Row& row : lay_out(table, escape_latex))
      text += join(row, " & ") + " \\\\\n" + std::exchange(rule, "");
    text += "\\bottomrule\n\\end{tabular}\n";
  }
  for (const std::string& note : table.notes)
    text += fmt::format("\\par{{\\footnotesize {}}}\n", escape_latex(note));
  return text + "\\end{table}\n";
}

std::string draw(std::span<const Table> tables, std::string (*draw_one)(const Table&)) {
  std::vector<std::string> drawn(tables.size());
  std::ranges::transform(tables, drawn.begin(), draw_one);
  return join(drawn, "\n");
}

}  // namespace

std::vector<Row> Table::with_headings() const {
  std::vector<Row> all(1, Row(columns.size()));
  std::ranges::transform(columns, all.front().begin(), &Column::heading);
  all.insert(all.end(), rows.begin(), rows.end());
  return all;
}

void Table::mark(std::string& cell, std::string_view sign, std::string_view meaning) {
  cell += sign;
  const std::string note = fmt::format("{} {}", sign, meaning);
  if (std::ranges::count(notes, note) == 0) notes.push_back(note);
}

std::string draw_text(std::span<const Table> tables) { return draw(tables, text_of); }

std::string draw_latex(std::span<const Table> tables) {
  return "% Needs \\usepackage{booktabs}.\n" + draw(tables, latex_of);
}

std::string draw_markdown(std::span<const Table> tables) { return draw(tables, markdown_of); }

}  // namespace gpumalloc::driver
