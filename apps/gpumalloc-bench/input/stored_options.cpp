#include "apps/gpumalloc-bench/input/stored_options.hpp"

#include <array>
#include <string_view>

#include "apps/gpumalloc-bench/axes/names.hpp"
#include "apps/gpumalloc-bench/axes/values.hpp"

namespace gpumalloc::driver {

using Text = Parser::Text;

Parser parser_for(MergeCommand& command) {
  Parser parser("gpumalloc-bench merge FILE...", "Joins results files. Each result keeps its run.",
                "A case on another kind of device is another case.");
  parser.paths(command.inputs);
  add_output_options(parser, command.outputs, "results");
  parser.option("--keep", "WHICH", "Of a case that appears twice: last (the default), first or all",
                [&](Text flag, Text text) {
                  constexpr std::array<std::string_view, 3> names{"last", "first", "all"};
                  command.keep = static_cast<Survivor>(find_name(flag, text, names));
                });
  parser.flag("--quiet", "Show no notices", command.quiet);
  return parser;
}

Parser parser_for(CompareCommand& command) {
  Parser parser("gpumalloc-bench compare OLD NEW", "Shows what changed between two results files.",
                "A change counts when it is beyond both the threshold and the two confidence\n"
                "intervals. Exit 1: something got slower or worse, or stopped being ok.");
  parser.paths(command.inputs);
  parser.option(
      "--threshold", "PERCENT", "A change must be larger than this (5)",
      [&](Text flag, Text text) { command.threshold_percent = parse_real(flag, text, "%", 1e6); });
  parser.flag("--all", "Also list what is unchanged", command.show_all);
  add_output_options(parser, command.outputs, "comparison");
  return parser;
}

}  // namespace gpumalloc::driver
