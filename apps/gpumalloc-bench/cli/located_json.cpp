#include "apps/gpumalloc-bench/cli/located_json.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <sstream>
#include <string_view>
#include <utility>

#include "apps/gpumalloc-bench/results/json.hpp"
#include "apps/gpumalloc-bench/support/errors.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"
#include "bench/inputs/text_file.hpp"

namespace gpumalloc::driver {
namespace {

using Kind = LocatedJson::Kind;

constexpr std::size_t most_bytes = std::size_t{4} << 20;
constexpr std::size_t deepest = 16;

std::string read_text(const std::string& path) {
  try {
    bench::TextFile file(path);
    std::string text;
    while (const auto line = file.next_line()) {
      text.append(*line).push_back('\n');
      if (text.size() > most_bytes) throw UsageError(path, "is over " + bytes_text(most_bytes));
    }
    if (text.find_first_not_of(" \t\n") == std::string::npos) throw UsageError(path, "is empty");
    text.pop_back();
    return text;
  } catch (const bench::BadFile& error) {
    throw UsageError(error.what());
  }
}

class TreeBuilder final : public Json::json_sax_t {
 public:
  TreeBuilder(std::string path, std::string text)
      : path_(std::move(path)), text_(std::move(text)), stream_(text_) {}

  LocatedJson build() {
    open_.emplace_back();
    Json::sax_parse(stream_, this, Json::input_format_t::json, /*strict=*/true,
                    /*ignore_comments=*/true);
    return std::move(open_.front().children.at(0));
  }

  bool null() override { return add(Kind::null); }
  bool boolean(bool /*value*/) override { return add(Kind::boolean); }
  bool number_integer(std::int64_t value) override {
    return add(Kind::number, std::to_string(value));
  }
  bool number_unsigned(std::uint64_t value) override {
    return add(Kind::number, std::to_string(value));
  }
  bool number_float(double value, const std::string& typed) override {
    // Programs write counts as 1e5 or 64.0, but a person may mean 100000 by 100.000.
    const bool is_count =
        std::trunc(value) == value && std::abs(value) < 0x1p53 && !typed.ends_with(".000");
    return add(Kind::number, is_count ? fmt::format("{:.0f}", value) : typed);
  }
  bool string(std::string& value) override { return add(Kind::text, std::move(value)); }
  bool binary(Json::binary_t& /*value*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return open(Kind::object); }
  bool start_array(std::size_t /*size*/) override { return open(Kind::list); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(std::string& name) override {
    key_ = std::move(name);
    move_to(start_of_string());
    return true;
  }

  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const Json::exception& error) override {
    const std::size_t at = std::min(position - 1, text_.size());
    const bool at_closer = at < text_.size() && (text_[at] == ']' || text_[at] == '}');
    const std::size_t before = at_closer ? text_.find_last_not_of(" \t\n", at - 1) : at;
    if (at_closer && before != std::string::npos && text_[before] == ',') {
      refuse(before, "JSON allows no comma after the last item");
    }
    // The parser stops at the last digit of a number that it did not expect.
    if (const std::size_t start = text_.find_last_not_of("0123456789", at);
        start > 0 && start < at && text_[start] == ',' &&
        std::isdigit(static_cast<unsigned char>(text_[start - 1])) != 0) {
      refuse(start, "a number may have no comma in it; write 4096 for 4,096, and 0.5 for 0,5");
    }
    const std::string cause = parser_cause(error.what());
    if (!cause.starts_with("invalid literal")) refuse(at, cause);
    refuse(at,
           R"(this is not JSON; a key or a text, such as "100k", needs straight double quotes)");
  }

 private:
  [[noreturn]] void refuse(std::size_t offset, std::string_view cause) {
    move_to(offset);
    throw UsageError(fmt::format("{}:{}:{}", path_, line_, column_), cause);
  }

  std::size_t last_read() {
    const std::streamoff next = stream_.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in);
    return static_cast<std::size_t>(next) - 1;
  }

  std::size_t start_of_string() {
    std::size_t quote = text_.rfind('"', last_read() - 1);
    while (quote > 0 && text_[quote - 1] == '\\') quote = text_.rfind('"', quote - 1);
    return quote;
  }

  /// Of the value that the parser has just read, or begun. It reads a byte past a number.
  std::size_t start_of(Kind kind) {
    if (kind == Kind::text) return start_of_string();
    if (kind == Kind::list || kind == Kind::object) return last_read();
    return text_.find_last_not_of("0123456789+-.Eaeflnrstu", last_read() - 1) + 1;
  }

  /// Only forwards, so that a file is counted once.
  void move_to(std::size_t offset) {
    for (; offset_ < offset; ++offset_) {
      column_ += display_width(std::string_view(text_).substr(offset_, 1));
      if (text_[offset_] != '\n') continue;
      ++line_;
      column_ = 1;
    }
  }

  LocatedJson located(Kind kind, std::string text) {
    if (open_.back().kind != Kind::object) move_to(start_of(kind));
    return {kind, std::exchange(key_, ""), std::move(text), line_, column_, {}};
  }

  bool add(Kind kind, std::string text = "") {
    open_.back().children.push_back(located(kind, std::move(text)));
    return true;
  }

  bool open(Kind kind) {
    if (open_.size() > deepest) refuse(last_read(), "lists and objects are nested too deeply");
    open_.push_back(located(kind, ""));
    return true;
  }

  bool close() {
    LocatedJson closed = std::move(open_.back());
    open_.pop_back();
    open_.back().children.push_back(std::move(closed));
    return true;
  }

  std::string path_;
  std::string text_;
  std::istringstream stream_;
  std::vector<LocatedJson> open_;  ///< The first only holds the document.
  std::string key_;
  std::size_t offset_ = 0;
  std::size_t line_ = 1;
  std::size_t column_ = 1;
};

}  // namespace

LocatedJson read_located_json(const std::string& path) {
  return TreeBuilder(path, read_text(path)).build();
}

}  // namespace gpumalloc::driver
