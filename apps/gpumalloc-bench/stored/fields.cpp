#include "apps/gpumalloc-bench/stored/fields.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <tuple>

#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

using Kind = JsonValue::Kind;

/// A double holds every whole number up to here.
constexpr double most_exact = 0x1p53;

bool is_count(double number) {
  return number >= 0 && number <= most_exact && std::trunc(number) == number;
}

/// An object, with its place in the file for messages.
class Object {
 public:
  Object(const JsonValue& value, std::string place) : value_(value), place_(std::move(place)) {}

  [[noreturn]] void refuse(std::string_view key, std::string_view cause) const {
    throw BadDocument(formatted("{}.{} {}", place_, key, cause));
  }

  [[nodiscard]] const JsonValue* optional(std::string_view key, Kind kind) const {
    const JsonValue* member = value_.find(key);
    if (member != nullptr) expect(*member, kind);
    return member;
  }

  void check(std::string_view key, Kind kind) const { std::ignore = optional(key, kind); }

  [[nodiscard]] const JsonValue& required(std::string_view key, Kind kind) const {
    const JsonValue* member = optional(key, kind);
    if (member == nullptr) refuse(key, "is missing");
    return *member;
  }

  void expect(const JsonValue& member, Kind kind) const {
    constexpr std::array kinds{"null", "true or false", "a number", "text", "a list", "an object"};
    if (member.kind == kind) return;
    refuse(member.name, formatted("is not {}", kinds.at(static_cast<std::size_t>(kind))));
  }

  [[nodiscard]] Object child(const JsonValue& member) const {
    expect(member, Kind::object);
    return {member, place_ + '.' + member.name};
  }

  /// Empty if there is none.
  [[nodiscard]] Object child(std::string_view key) const {
    static const JsonValue nothing;
    const JsonValue* member = value_.find(key);
    return member != nullptr ? child(*member) : Object(nothing, formatted("{}.{}", place_, key));
  }

  [[nodiscard]] std::span<const JsonValue> members() const { return value_.children; }

  [[nodiscard]] const std::string& text(std::string_view key) const {
    return required(key, Kind::text).text;
  }

  [[nodiscard]] std::string text_or_empty(std::string_view key) const {
    const JsonValue* member = optional(key, Kind::text);
    return member != nullptr ? member->text : "";
  }

  [[nodiscard]] std::uint64_t count(std::string_view key) const {
    const double number = required(key, Kind::number).number;
    if (!is_count(number)) refuse(key, "is not a whole number from 0 up");
    return static_cast<std::uint64_t>(number);
  }

 private:
  const JsonValue& value_;
  std::string place_;
};

/// `64`, `64.0` and `"64"` are one value. A seed can have more digits than a double.
std::string param_text(const JsonValue& param, std::string_view json) {
  if (param.kind == Kind::text) return param.text;
  if (param.kind == Kind::number && is_count(param.number) && param.number < most_exact) {
    return std::to_string(static_cast<std::uint64_t>(param.number));
  }
  if (param.kind == Kind::number && std::trunc(param.number) != param.number) {
    return formatted("{}", param.number);
  }
  return std::string(json.substr(param.span.begin, param.span.end - param.span.begin));
}

StoredPhase stored_phase(const std::string& name, const Object& fields) {
  StoredPhase phase;
  phase.name = name;
  const JsonValue& median = fields.required("median_us", Kind::number);
  phase.median_us = median.number;
  if (phase.median_us < 0) fields.refuse("median_us", "is negative");
  fields.check("floor_ratio", Kind::number);
  // A null counts too, or a new ratio would repeat the key.
  const std::span members = fields.members();
  const auto ratio = std::ranges::find(members, "floor_ratio", &JsonValue::name);
  phase.ratio_span =
      ratio != members.end() ? ratio->span : TextSpan{median.span.end, median.span.end};
  if (const JsonValue* samples = fields.optional("samples_us", Kind::list)) {
    if (!samples->children.empty()) fields.refuse("samples_us", "is not a list of numbers");
    if (!samples->numbers.empty()) {
      const auto [low, high] = std::ranges::minmax(samples->numbers);
      phase.range_us = {low, high};
    }
  }
  if (const JsonValue* interval = fields.optional("ci95_us", Kind::list)) {
    const std::vector<double>& ends = interval->numbers;
    if (ends.size() != 2 || !interval->children.empty() || ends[0] > ends[1]) {
      fields.refuse("ci95_us", "is not two numbers, the lower one first");
    }
    phase.ci95_us = {ends[0], ends[1]};
  }
  return phase;
}

}  // namespace

StoredRun stored_run(const JsonPiece& piece, std::size_t index) {
  const Object fields(piece.value, formatted("runs[{}]", index));
  const std::string& executor = fields.text("executor");
  if (executor != "gpu" && executor != "cpu") fields.refuse("executor", "is neither gpu nor cpu");
  const Object device = fields.child(fields.required("device", Kind::object));
  const JsonValue* stopped_early = fields.optional("stopped_early", Kind::boolean);
  fields.check("date", Kind::text);
  return {.json = std::string(piece.text),
          .device = {executor == "gpu" ? simt::Executor::gpu : simt::Executor::cpu,
                     device.text("name"), device.count("sms")},
          .version = fields.text_or_empty("version"),
          .commit = fields.text_or_empty("commit"),
          .binary_hash = fields.text_or_empty("binary_hash"),
          .driver = device.text_or_empty("driver"),
          .toolkit = device.text_or_empty("toolkit"),
          .stopped_early = stopped_early != nullptr && stopped_early->number != 0};
}

StoredResult stored_result(const JsonPiece& piece, std::size_t index) {
  const Object fields(piece.value, formatted("results[{}]", index));
  StoredResult result;
  result.run = fields.count("run");
  result.run_span = fields.required("run", Kind::number).span;
  result.identity = {fields.text("workload"), {}, fields.text("allocator"), fields.text("mode")};
  for (const JsonValue& param : fields.required("params", Kind::object).children) {
    if (param.kind == Kind::null) continue;
    result.identity.params.emplace(param.name, param_text(param, piece.text));
  }
  const Object inputs = fields.child("inputs");
  for (const JsonValue& input : inputs.members()) {
    result.input_paths.emplace(input.name, inputs.child(input).text("path"));
  }
  result.origin = fields.text_or_empty("origin");
  result.revision = fields.child("adapter").text_or_empty("revision");
  result.status = fields.text("status");
  result.message = fields.text_or_empty("message");
  const JsonValue* fallback = fields.optional("fallback", Kind::number);
  result.used_fallback = fallback != nullptr && fallback->number > 0;

  const Object phases = fields.child("phases");
  for (const JsonValue& phase : phases.members()) {
    result.phases.push_back(stored_phase(phase.name, phases.child(phase)));
  }
  const Object metrics = fields.child("metrics");
  for (const JsonValue& metric : metrics.members()) {
    if (metric.kind == Kind::null) continue;
    metrics.expect(metric, Kind::number);
    result.metrics.emplace_back(metric.name, metric.number);
  }
  return result;
}

}  // namespace gpumalloc::driver
