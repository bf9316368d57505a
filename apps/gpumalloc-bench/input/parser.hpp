#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "apps/gpumalloc-bench/report/format.hpp"

namespace gpumalloc::driver {

/// An option, bound to where its value goes.
struct Setting {
  std::string name;  ///< The long one, without dashes.
  std::string type;
  std::string help;
  /// Throws a UsageError about `flag`.
  std::function<void(const std::string& flag, const std::string& text)> read;
  char short_name = 0;
};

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
  void option(const Setting& setting);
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
std::vector<Setting> output_settings(std::vector<OutputRequest>& outputs,
                                     const std::string& subject);
void add_output_options(Parser& parser, std::vector<OutputRequest>& outputs,
                        const std::string& subject);

}  // namespace gpumalloc::driver
