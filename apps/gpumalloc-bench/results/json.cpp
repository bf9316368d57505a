#include "apps/gpumalloc-bench/results/json.hpp"

#include <fmt/compile.h>
#include <cmath>
#include <concepts>
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

template <class T>
concept HasFields = requires(T value) { value.unknown; };

template <class T>
concept Optional = std::same_as<T, std::optional<typename T::value_type>>;

template <class T>
concept Map = requires { typename T::mapped_type; };

/// A list of things with names is one too.
template <class T>
concept Object = HasFields<T> || Map<T> || requires(T list) { list.front().name; };

constexpr std::array<std::string_view, 2> enum_names(simt::Executor /*kind*/) {
  return {executor_name(simt::Executor::gpu), executor_name(simt::Executor::cpu)};
}
constexpr std::array<std::string_view, 6> enum_names(bench::Unit /*kind*/) {
  return {"count", "bytes", "share", "s", "us", "ns"};
}
constexpr std::array<std::string_view, 3> enum_names(bench::Better /*kind*/) {
  return {"neither", "lower", "higher"};
}

void expect(bool holds, const char* what) {
  if (!holds) throw BadValue(fmt::format("is not {}", what));
}

template <class T>
void read_value(Json& json, T& value);

template <class T>
void read_member(std::string_view key, Json& json, T& value) try {
  read_value(json, value);
} catch (BadValue& fault) {
  fault.place.insert(0, fmt::format(".{}", key));
  throw;
}

template <HasFields T>
void read_fields(Json::object_t& members, T& value) {
  T::fields(value, [&](std::string_view key, auto& field, Key kind = Key::usual) {
    const auto found = std::ranges::find(members, key, &Json::object_t::value_type::first);
    if (found != members.end() && !found->second.is_null()) {
      read_member(key, found->second, field);
    } else if (kind == Key::required) {
      throw BadValue("is missing", fmt::format(".{}", key));
    }
    if (found != members.end()) found->second = Json::value_t::discarded;
  });
  for (auto& [key, member] : members) {
    if (!member.is_discarded()) value.unknown[key] = std::move(member);
  }
}

template <class T>
void read_object(Json::object_t& members, T& value) {
  if constexpr (HasFields<T>) {
    read_fields(members, value);
  } else if constexpr (std::same_as<T, Json::object_t>) {
    value = std::move(members);
  } else {
    for (auto& [key, member] : members) {
      if (member.is_null()) continue;
      if constexpr (Map<T>) {
        read_member(key, member, value[key]);
      } else {
        read_member(key, member, value.emplace_back());
        value.back().name = key;
      }
    }
  }
}

template <class T>
void read_value(Json& json, T& value) {
  if constexpr (Optional<T>) {
    read_value(json, value.emplace());
  } else if constexpr (std::same_as<T, std::string>) {
    expect(json.is_string(), "text");
    value = std::move(json.get_ref<std::string&>());
  } else if constexpr (std::same_as<T, bool>) {
    expect(json.is_boolean(), "true or false");
    json.get_to(value);
  } else if constexpr (std::same_as<T, double>) {
    expect(json.is_number(), "a number");
    json.get_to(value);
  } else if constexpr (std::unsigned_integral<T>) {
    // Other tools write 64 as 64.0.
    const double number = json.is_number() ? json.get<double>() : -1;
    expect(json.is_number_unsigned() ||
               (number >= 0 && number < 0x1p53 && std::trunc(number) == number),
           "a whole number from 0 up");
    json.get_to(value);
  } else if constexpr (std::is_enum_v<T>) {
    constexpr std::array names = enum_names(T{});
    const auto name = std::ranges::find(names, json.is_string() ? json.get<std::string>() : "");
    if (name == names.end()) throw BadValue(fmt::format("is none of {}", fmt::join(names, ", ")));
    value = static_cast<T>(name - names.begin());
  } else if constexpr (std::same_as<T, bench::Interval>) {
    std::array<double, 2> ends{};
    read_value(json, ends);
    expect(ends[0] <= ends[1], "two numbers, the lower one first");
    value = {ends[0], ends[1]};
  } else if constexpr (Object<T>) {
    expect(json.is_object(), "an object");
    read_object(json.get_ref<Json::object_t&>(), value);
  } else {
    expect(json.is_array(), "a list");
    if constexpr (requires { value.resize(0); }) value.resize(json.size());
    expect(json.size() == value.size(), "two numbers");
    for (std::size_t index = 0; index < value.size(); ++index)
      read_value(json[index], value[index]);
    json.clear();  // Its destructor would move every item first.
  }
  if constexpr (std::same_as<T, Phase>) {
    if (value.median_us < 0) throw BadValue("is negative", ".median_us");
  }
}

// The writer makes text at once, since a tree in between would double its time.
template <class T>
void write_value(std::string& text, const T& value);

void write_number(std::string& text, double number, std::string_view after_whole = ".0") {
  std::array<char, 32> digits{};
  const char* end = std::isfinite(number) ? fmt::format_to(digits.data(), FMT_COMPILE("{}"), number)
                                          : fmt::format_to(digits.data(), "null");
  text += std::string_view(digits.data(), end);
  // From there up it has an exponent.
  if (std::abs(number) < 1e16 && std::trunc(number) == number) text += after_whole;
}

template <class T>
bool is_omitted(const T& field, Key kind) {
  if constexpr (Optional<T>) {
    return !field;
  } else if constexpr (std::ranges::range<T>) {
    return kind == Key::omitted_if_empty && field.empty();
  } else if constexpr (std::is_scalar_v<T>) {
    return kind == Key::omitted_if_empty && field == T{};
  } else {
    return false;
  }
}

/// Each with a comma after it.
template <class T>
void write_members(std::string& text, const T& value) {
  const auto write_member = [&](std::string_view key, const auto& member) {
    write_value(text, key);
    text += ':';
    if constexpr (std::same_as<T, decltype(Result::metrics)>) {
      write_number(text, member, "");  // Many are counts.
    } else {
      write_value(text, member);
    }
    text += ',';
  };
  if constexpr (HasFields<T>) {
    T::fields(value, [&](std::string_view key, const auto& field, Key kind = Key::usual) {
      if (!is_omitted(field, kind)) write_member(key, field);
    });
    for (const auto& member : value.unknown.items()) write_member(member.key(), member.value());
  } else if constexpr (Map<T>) {
    for (const auto& [key, member] : value) write_member(key, member);
  } else {
    for (const auto& item : value) write_member(item.name, item);
  }
}

void close_with(std::string& text, char bracket) {
  if (text.back() == ',') text.pop_back();
  text += bracket;
}

template <class T>
void write_value(std::string& text, const T& value) {
  if constexpr (Optional<T>) {
    if (value) write_value(text, *value);
  } else if constexpr (std::is_enum_v<T>) {
    write_value(text, enum_names(value).at(static_cast<std::size_t>(value)));
  } else if constexpr (std::same_as<T, double>) {
    write_number(text, value);
  } else if constexpr (std::same_as<T, bench::Interval>) {
    write_value(text, std::vector{value.low, value.high});
  } else if constexpr (Object<T>) {
    text += '{';
    write_members(text, value);
    close_with(text, '}');
  } else if constexpr (std::same_as<T, std::vector<double>>) {
    text += '[';
    for (const double number : value) {
      write_number(text, number);
      text += ',';
    }
    close_with(text, ']');
  } else if constexpr (std::same_as<T, std::string> || std::same_as<T, std::string_view>) {
    const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
    if (std::ranges::all_of(value, is_plain)) {
      text.append(1, '"').append(value).push_back('"');
    } else {
      text += json_text(Json(value));
    }
  } else {
    text += json_text(Json(value));
  }
}

template <class T>
std::string text_of(const T& value) {
  std::string text;
  write_value(text, value);
  return text;
}

}  // namespace

void read_json(Json& json, std::vector<Metric>& metrics) { read_value(json, metrics); }
void read_json(Json& json, Run& run) { read_value(json, run); }
void read_json(Json& json, Result& result) { read_value(json, result); }

std::string json_text(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

std::string parser_cause(std::string_view message) {
  for (const std::string_view before : {"] ", " - "}) {
    if (const std::size_t at = message.find(before); at != std::string_view::npos)
      message.remove_prefix(at + before.size());
  }
  return fmt::format("{:.200}", message.substr(0, message.find("; last read")));
}

Json json_of(const Device& device) { return Json::parse(text_of(device)); }
std::string json_text(const Run& run) { return text_of(run); }
std::string json_text(const Result& result) { return text_of(result); }

std::string file_body(const ResultFile& file) {
  std::string text = fmt::format("{{\n  \"schema\": {},", results_format);
  for (const auto& member : file.unknown.items()) {
    text += fmt::format("\n  {}: {},", json_text(member.key()), json_text(member.value()));
  }
  text += fmt::format("\n  \"metrics\": {},\n  \"runs\": [", text_of(file.metrics));
  for (const Run& run : file.runs) {
    text += fmt::format("{}\n    {}", &run == file.runs.data() ? "" : ",", json_text(run));
  }
  text += "\n  ],\n  \"results\": [";
  // A text that grows is there twice for a moment, and room that stays unused costs nothing.
  std::size_t room = text.size();
  for (const Result& result : file.results) {
    for (const Phase& phase : result.phases) room += 2048 + 24 * phase.samples_us.size();
  }
  text.reserve(room);
  for (const Result& result : file.results) text += file_line(result);
  return text;
}

std::string file_line(const Result& result) {
  return (result.id == 0 ? "\n    " : ",\n    ") + json_text(result);
}

}  // namespace gpumalloc::driver
