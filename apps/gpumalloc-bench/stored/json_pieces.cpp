#include "apps/gpumalloc-bench/stored/json_pieces.hpp"

#include <algorithm>
#include <charconv>
#include <iterator>
#include <nlohmann/json.hpp>

#include "apps/gpumalloc-bench/support/text.hpp"
#include "bench/inputs/text_file.hpp"

namespace gpumalloc::driver {
namespace {

using Json = nlohmann::json;
using Kind = JsonValue::Kind;

constexpr std::size_t deepest = 64;
constexpr std::size_t longest_cause = 200;

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool starts_with_digit(std::string_view text) { return !text.empty() && is_digit(text.front()); }

/// `from_chars` also takes `01` and `1.`.
bool is_spelt_as_json(std::string_view number) {
  const std::size_t point = number.find('.');
  return !(number.starts_with('0') && starts_with_digit(number.substr(1))) &&
         (point == std::string_view::npos || starts_with_digit(number.substr(point + 1)));
}

/// Feeds the parser, and records what that has taken.
class Tape {
 public:
  explicit Tape(const ByteSource& source) : source_(source) {}

  bool at_end() {
    if (!unread_.empty()) return false;
    unread_ = source_();
    return has_run_out_ = unread_.empty();
  }

  /// Whether the parser has asked for more than there is.
  [[nodiscard]] bool has_run_out() const { return has_run_out_; }

  [[nodiscard]] char peek() const { return unread_.front(); }

  void advance() {
    const char c = peek();
    unread_.remove_prefix(1);
    ++taken_;
    if (c == '\n') {
      ++line_;
      line_start_ = taken_;
    }
    if (!in_string_ && static_cast<unsigned char>(c) <= ' ') {
      // The parser would take it for the end of the file.
      if (c == '\0') throw BadDocument("is not text in UTF-8: it has a zero byte");
      return;
    }
    recorded.push_back(c);
    if (c == '"' && !escaped_) in_string_ = !in_string_;
    escaped_ = c == '\\' && !escaped_;
  }

  /// At the start of a list, takes plain numbers for as long as another follows, so that the parser
  /// finds the rest of a valid list. It would spend most of its time on them.
  void take_numbers(std::vector<double>& numbers) {
    constexpr std::string_view space = " \t\r\n";
    const auto skip_space = [&] {
      while (!unread_.empty() && space.find(peek()) != std::string_view::npos) advance();
    };
    for (skip_space(); starts_with_digit(unread_); skip_space()) {
      double number = 0;
      const auto [end, error] = std::from_chars(unread_.begin(), unread_.end(), number);
      const std::string_view spelling(unread_.begin(), end);
      const std::string_view rest(end, unread_.end());
      if (error != std::errc() || !rest.starts_with(',') || !is_spelt_as_json(spelling)) return;
      const std::size_t next = rest.find_first_not_of(space, 1);
      if (next == std::string_view::npos || !is_digit(rest[next])) return;
      numbers.push_back(number);
      recorded.append(unread_.substr(0, spelling.size() + 1));
      unread_.remove_prefix(spelling.size() + 1);
      taken_ += spelling.size() + 1;
    }
  }

  /// The parser's own count lacks what `take_numbers` took.
  [[nodiscard]] std::string position() const {
    return formatted("line {}, column {}", line_, taken_ - line_start_);
  }

  std::string recorded;

 private:
  const ByteSource& source_;
  std::string_view unread_;
  std::uint64_t taken_ = 0;
  std::uint64_t line_ = 1;
  std::uint64_t line_start_ = 0;
  bool has_run_out_ = false;
  bool in_string_ = false;
  bool escaped_ = false;
};

/// As much of an input iterator as the parser needs. It only ever compares with the end.
struct TapeHead {
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = char;

  Tape* tape;

  char operator*() const { return tape->peek(); }
  TapeHead& operator++() {
    tape->advance();
    return *this;
  }
  bool operator==(const TapeHead& /*end*/) const { return tape->at_end(); }
};

void refuse_repeated_names(const JsonValue& object) {
  std::vector<std::string_view> names(object.children.size());
  std::ranges::transform(object.children, names.begin(), &JsonValue::name);
  std::ranges::sort(names);
  if (const auto twice = std::ranges::adjacent_find(names); twice != names.end()) {
    throw BadDocument(formatted("an object has the key {} twice", bench::excerpt(*twice)));
  }
}

/// The parser's events, under the names that it requires.
class Builder {
 public:
  Builder(Tape& tape, std::span<const std::string_view> lists,
          const std::function<void(const JsonPiece&)>& take)
      : tape_(tape), lists_(lists), take_(take) {}

  bool null() { return finish(start(Kind::null)); }
  bool boolean(bool truth) {
    JsonValue value = start(Kind::boolean);
    value.number = truth ? 1 : 0;
    return finish(std::move(value));
  }
  bool number_integer(std::int64_t value) { return number(static_cast<double>(value)); }
  bool number_unsigned(std::uint64_t value) { return number(static_cast<double>(value)); }
  bool number_float(double value, const std::string& /*spelling*/) { return number(value); }
  bool string(const std::string& text) {
    JsonValue value = start(Kind::text);
    value.text = text;
    return finish(std::move(value));
  }
  static bool binary(const Json::binary_t& /*bytes*/) { return false; }
  bool key(const std::string& name) {
    name_ = name;
    if (open_.size() == 1) tape_.recorded.clear();
    value_begin_ = tape_.recorded.size() + 1;  // After the colon.
    return true;
  }
  bool start_object(std::size_t /*size*/) { return open(Kind::object); }
  bool start_array(std::size_t /*size*/) { return open(Kind::list); }
  bool end_object() {
    refuse_repeated_names(open_.back());
    return end_array();
  }
  bool end_array() {
    JsonValue value = std::move(open_.back());
    open_.pop_back();
    return open_.empty() || finish(std::move(value));
  }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const Json::exception& error) {
    if (tape_.has_run_out() && !open_.empty())
      throw BadDocument("is cut short: the JSON ends early");
    // Without the library's code and position, and the file's own bytes.
    std::string_view cause = error.what();
    cause.remove_prefix(cause.find("] ") + 2);
    if (cause.starts_with("parse error")) cause.remove_prefix(cause.find(": ") + 2);
    cause = cause.substr(0, std::min(cause.find("; last read"), longest_cause));
    throw BadDocument(formatted("is not JSON in UTF-8 at {}: {}", tape_.position(), cause));
  }

 private:
  [[nodiscard]] bool is_split(std::string_view name) const {
    return std::ranges::find(lists_, name) != lists_.end();
  }
  [[nodiscard]] bool in_split_list() const {
    return open_.size() == 2 && open_[1].kind == Kind::list && is_split(open_[1].name);
  }

  JsonValue start(Kind kind) {
    if (open_.empty() && kind != Kind::object) throw BadDocument("is not a JSON object");
    if (in_split_list()) tape_.recorded.assign(1, '{');
    JsonValue value;
    value.kind = kind;
    if (!open_.empty() && open_.back().kind == Kind::object) {
      value.name = std::move(name_);
      value.span.begin = value_begin_;
    }
    return value;
  }

  bool open(Kind kind) {
    if (open_.size() == deepest) {
      throw BadDocument(formatted("is nested more than {} deep", deepest));
    }
    open_.push_back(start(kind));
    if (kind == Kind::object) open_.back().children.reserve(16);
    if (kind == Kind::list && open_.size() > 2) tape_.take_numbers(open_.back().numbers);
    return true;
  }

  bool number(double amount) {
    if (open_.size() > 2 && open_.back().kind == Kind::list) {
      open_.back().numbers.push_back(amount);
      return true;
    }
    JsonValue value = start(Kind::number);
    value.number = amount;
    return finish(std::move(value));
  }

  bool finish(JsonValue value) {
    const std::string_view recorded = tape_.recorded;
    // The parser finds a number's end by taking one character more.
    value.span.end =
        value.kind == Kind::number ? recorded.find_last_of("0123456789") + 1 : recorded.size();
    if (in_split_list()) {
      take_({open_[1].name, value, value.kind == Kind::object ? recorded : ""});
      return true;
    }
    if (open_.size() == 1) {
      take_({"", value, is_split(value.name) ? "[]" : recorded.substr(1, value.span.end - 1)});
    }
    open_.back().children.push_back(std::move(value));
    return true;
  }

  Tape& tape_;
  std::span<const std::string_view> lists_;
  const std::function<void(const JsonPiece&)>& take_;
  std::vector<JsonValue> open_;
  std::string name_;
  std::size_t value_begin_ = 0;
};

}  // namespace

const JsonValue* JsonValue::find(std::string_view member) const {
  const auto found = std::ranges::find(children, member, &JsonValue::name);
  return found != children.end() && found->kind != Kind::null ? &*found : nullptr;
}

void read_json_pieces(const ByteSource& source, std::span<const std::string_view> lists,
                      const std::function<void(const JsonPiece&)>& take) {
  Tape tape(source);
  if (tape.at_end()) throw BadDocument("is empty");
  Builder builder(tape, lists, take);
  Json::sax_parse(TapeHead{&tape}, TapeHead{&tape}, &builder);
}

std::string json_string(std::string_view text) { return Json(text).dump(); }

std::string json_number(double number) { return Json(number).dump(); }

}  // namespace gpumalloc::driver
