#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "apps/gpumalloc-bench/report/format.hpp"

namespace gpumalloc::driver {

/// One command's options. Values arrive as text, so that one set of parsers reads all numbers.
class Parser {
 public:
  using Text = const std::string&;
  using Reader = std::function<void(Text flag, Text text)>;

  Parser(Text name, Text description, Text footer = "");
  Parser(Parser&& other) noexcept;
  ~Parser();

  void flag(Text names, Text help, bool& target);
  void option(Text names, Text type, Text help, const Reader& read);
  /// An option that may be repeated, to the same effect as a comma.
  void list(Text names, Text help, const Reader& read, Text group = "Axes");
  /// Every argument that is no option. The command names them in its `name`, and counts them.
  void paths(std::vector<std::string>& target);

  /// Calls the readers. Returns the help or the version, if that was asked for. Throws UsageError.
  std::optional<std::string> read(std::span<const std::string> arguments);

 private:
  /// Keeps CLI11, which is slow to compile, in one unit.
  struct Engine;
  std::unique_ptr<Engine> engine_;
};

/// `--json`, `--csv` and `--md`.
void add_output_options(Parser& parser, std::vector<OutputRequest>& outputs,
                        const std::string& subject = "results");

}  // namespace gpumalloc::driver
