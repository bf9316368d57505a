#include "apps/gpumalloc-bench/input/parser.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <string_view>

#include "apps/gpumalloc-bench/axes/commas.hpp"
#include "apps/gpumalloc-bench/axes/names.hpp"
#include "apps/gpumalloc-bench/support/build.hpp"
#include "apps/gpumalloc-bench/support/errors.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {

struct Parser::Engine {
  Engine(Text name, Text description) : app(description, name) {}

  template <class ReadAll>
  CLI::Option* add(Text names, Text type, Text help, const ReadAll& read_all) {
    const CLI::callback_t callback =
        [read_all, flag = names.substr(names.find("--"))](const CLI::results_t& texts) {
          read_all(flag, texts);
          return true;
        };
    return app.add_option(names, callback, help)->type_name(type)->take_all();
  }

  [[noreturn]] void refuse_extra(const std::string& extra) const {
    if (!extra.starts_with('-')) {
      throw UsageError(formatted(
          "unexpected argument '{}'; a list takes commas, and a command comes first", extra));
    }
    if (!extra.starts_with("--")) throw UsageError(extra, "unknown option; see --help");
    std::vector<std::string_view> names;
    for (const CLI::Option* known : app.get_options()) {
      names.emplace_back(known->get_lnames().front());
    }
    const std::string typed = extra.substr(0, extra.find('='));
    throw UsageError(typed, formatted("unknown option; did you mean --{}?",
                                      nearest_name(typed.substr(2), names)));
  }

  CLI::App app;
  std::vector<std::string>* paths = nullptr;
};

Parser::Parser(Text name, Text description, Text footer)
    : engine_(std::make_unique<Engine>(name, description)) {
  CLI::App& app = engine_->app;
  app.footer(footer);
  app.allow_extras();
  app.get_formatter()->column_width(32);
  const std::string revision = commit().empty() ? "" : formatted(" ({})", commit());
  app.set_version_flag("--version", formatted("gpumalloc-bench {}{}", version(), revision),
                       "Print the version and exit");
}

Parser::Parser(Parser&& other) noexcept = default;
Parser::~Parser() = default;

void Parser::flag(Text names, Text help, bool& target) {
  engine_->app.add_flag_callback(names, [&target] { target = true; }, help);
}

void Parser::option(Text names, Text type, Text help, const Reader& read) {
  engine_->add(names, type, help, [read](Text flag, const CLI::results_t& texts) {
    if (texts.size() > 1) throw UsageError(flag, "is given more than once");
    read(flag, texts.at(0));
  });
}

void Parser::option(const Setting& setting) {
  const std::string short_flag =
      setting.short_name != 0 ? formatted("-{},", setting.short_name) : "";
  option(formatted("{}--{}", short_flag, setting.name), setting.type, setting.help, setting.read);
}

void Parser::list(Text names, Text help, const Reader& read, Text group) {
  const auto read_all = [read](Text flag, const CLI::results_t& texts) {
    read(flag, join_values(texts));
  };
  engine_->add(names, "LIST", help, read_all)->group(group);
}

// They are left over by CLI11, which would take a positional in brackets for a list.
void Parser::paths(std::vector<std::string>& target) { engine_->paths = &target; }

std::optional<std::string> Parser::read(std::span<const std::string> arguments) {
  CLI::App& app = engine_->app;
  try {
    app.parse(std::vector<std::string>(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::CallForHelp&) {
    return app.help();
  } catch (const CLI::CallForVersion& request) {
    return formatted("{}\n", request.what());
  } catch (const CLI::ArgumentMismatch& error) {
    throw UsageError(split(error.what(), ':').front(), "needs a value");
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }
  bool options_ended = false;
  for (const std::string& extra : app.remaining()) {
    if (engine_->paths == nullptr) engine_->refuse_extra(extra);
    if (options_ended || !extra.starts_with('-')) {
      engine_->paths->push_back(extra);
    } else if (extra == "--") {
      options_ended = true;
    } else {
      engine_->refuse_extra(extra);
    }
  }
  return std::nullopt;
}

std::vector<Setting> output_settings(std::vector<OutputRequest>& outputs,
                                     const std::string& subject) {
  const auto setting = [&](const char* name, std::string_view kind, Format format) {
    return Setting{name, "PATH",
                   formatted("Write the {} as {}; - is standard output", subject, kind),
                   [&outputs, format](Parser::Text flag, Parser::Text text) {
                     outputs.push_back({format, flag, text});
                   }};
  };
  return {setting("json", "JSON", Format::json), setting("csv", "CSV", Format::csv),
          setting("md", "Markdown", Format::markdown)};
}

void add_output_options(Parser& parser, std::vector<OutputRequest>& outputs,
                        const std::string& subject) {
  for (const Setting& setting : output_settings(outputs, subject)) parser.option(setting);
}

}  // namespace gpumalloc::driver
