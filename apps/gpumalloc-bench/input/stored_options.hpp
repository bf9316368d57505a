#pragma once

#include <string>
#include <vector>

#include "apps/gpumalloc-bench/input/parser.hpp"
#include "apps/gpumalloc-bench/report/format.hpp"
#include "apps/gpumalloc-bench/stored/merging.hpp"

// The options of the commands that work on stored results.
namespace gpumalloc::driver {

struct MergeCommand {
  std::vector<std::string> inputs;
  std::vector<OutputRequest> outputs;
  Survivor keep = Survivor::last;
  bool quiet = false;
};

struct CompareCommand {
  std::vector<std::string> inputs;
  std::vector<OutputRequest> outputs;
  double threshold_percent = 5;
  bool show_all = false;
};

// The parsers fill in `command`.
Parser parser_for(MergeCommand& command);
Parser parser_for(CompareCommand& command);

}  // namespace gpumalloc::driver
