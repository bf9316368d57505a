#include "apps/gpumalloc-bench/results/json.hpp"

#include <cmath>
#include <concepts>
#include <future>
#include <span>
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

template <class T>
concept HasFields = requires(T value) { value.unknown; };

/// A list of these is a JSON object, by name.
template <class T>
concept Named = requires(T value) { value.name; };

template <class T>
concept Optional = std::same_as<T, std::optional<typename T::value_type>>;

template <class T>
concept Map = requires { typename T::mapped_type; };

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
  std::vector<bool> is_known(members.size());
  T::fields(value, [&](std::string_view key, auto& field, Key kind = Key::usual) {
    const auto found = std::ranges::find(members, key, &Json::object_t::value_type::first);
    if (found != members.end()) is_known[static_cast<std::size_t>(found - members.begin())] = true;
    if (found != members.end() && !found->second.is_null()) {
      read_member(key, found->second, field);
    } else if (kind == Key::required) {
      throw BadValue("is missing", fmt::format(".{}", key));
    }
  });
  auto known = is_known.begin();
  for (auto& [key, member] : members) {
    if (!*known++) value.unknown[key] = std::move(member);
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
  } else if constexpr (HasFields<T> || Map<T> ||
                       requires { requires Named<typename T::value_type>; }) {
    expect(json.is_object(), "an object");
    read_object(json.get_ref<Json::object_t&>(), value);
  } else {
    expect(json.is_array(), "a list");
    if constexpr (requires { value.resize(0); }) value.resize(json.size());
    expect(json.size() == value.size(), "two numbers");
    for (std::size_t index = 0; index < value.size(); ++index)
      read_value(json[index], value[index]);
  }
  if constexpr (std::same_as<T, Phase>) {
    if (value.median_us < 0) throw BadValue("is negative", ".median_us");
  }
}

/// Without a search for the key, and without the copies that a growing object makes of its members.
class ObjectWriter {
 public:
  explicit ObjectWriter(std::size_t most) { members_.reserve(most); }
  void add(std::string_view key, Json value) { members_.emplace_back(key, std::move(value)); }
  Json take() { return std::move(members_); }

 private:
  Json::object_t members_;
};

template <class T>
Json write_value(const T& value);

template <HasFields T>
Json write_fields(const T& value) {
  std::size_t count = value.unknown.size();
  T::fields(value, [&](auto&&...) { ++count; });
  ObjectWriter object(count);
  T::fields(value,
            [&]<class Field>(std::string_view key, const Field& field, Key kind = Key::usual) {
              bool is_empty = false;
              if constexpr (Optional<Field>) {
                is_empty = !field;
              } else if constexpr (std::ranges::range<Field>) {
                is_empty = kind == Key::omitted_if_empty && field.empty();
              } else if constexpr (std::is_scalar_v<Field>) {
                is_empty = kind == Key::omitted_if_empty && field == Field{};
              }
              if (!is_empty) object.add(key, write_value(field));
            });
  for (const auto& member : value.unknown.items()) object.add(member.key(), member.value());
  return object.take();
}

template <class T>
Json write_value(const T& value) {
  if constexpr (HasFields<T>) {
    return write_fields(value);
  } else if constexpr (Optional<T>) {
    return value ? write_value(*value) : Json();
  } else if constexpr (std::is_enum_v<T>) {
    return enum_names(value).at(static_cast<std::size_t>(value));
  } else if constexpr (std::same_as<T, bench::Interval>) {
    return {value.low, value.high};
  } else if constexpr (std::same_as<T, std::map<std::string, double>>) {
    ObjectWriter object(value.size());
    for (const auto& [name, number] : value) {
      const bool is_whole = std::trunc(number) == number && std::abs(number) < 0x1p63;
      object.add(name, is_whole ? Json(static_cast<std::int64_t>(number)) : Json(number));
    }
    return object.take();
  } else if constexpr (requires { requires Named<typename T::value_type>; }) {
    ObjectWriter object(value.size());
    for (const auto& item : value) object.add(item.name, write_value(item));
    return object.take();
  } else {
    return value;
  }
}

}  // namespace

void read_json(Json& json, std::vector<Metric>& metrics) { read_value(json, metrics); }
void read_json(Json& json, Run& run) { read_value(json, run); }
void read_json(Json& json, Result& result) { read_value(json, result); }

std::string json_text(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

Json json_of(const Device& device) { return write_value(device); }
std::string json_text(const Run& run) { return json_text(write_value(run)); }
std::string json_text(const Result& result) { return json_text(write_value(result)); }

std::string file_body(const ResultFile& file) {
  std::string text = fmt::format("{{\n  \"schema\": {},", results_format);
  for (const auto& member : file.unknown.items()) {
    text += fmt::format("\n  {}: {},", json_text(member.key()), json_text(member.value()));
  }
  text += fmt::format("\n  \"metrics\": {},\n  \"runs\": [", json_text(write_value(file.metrics)));
  for (const Run& run : file.runs) {
    text += fmt::format("{}\n    {}", &run == file.runs.data() ? "" : ",", json_text(run));
  }
  text += "\n  ],\n  \"results\": [";
  // Most of the time goes into numbers, so a large file is worth a second thread.
  const std::span<const Result> all(file.results);
  const auto lines_of = [](std::span<const Result> results, std::string lines) {
    for (const Result& result : results) lines += file_line(result);
    return lines;
  };
  auto second_half = std::async(std::launch::async | std::launch::deferred, lines_of,
                                all.subspan(all.size() / 2), "");
  text = lines_of(all.first(all.size() / 2), std::move(text));
  return std::move(text) + second_half.get();
}

std::string file_line(const Result& result) {
  return (result.id == 0 ? "\n    " : ",\n    ") + json_text(result);
}

}  // namespace gpumalloc::driver
