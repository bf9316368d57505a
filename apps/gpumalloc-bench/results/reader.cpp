#include "apps/gpumalloc-bench/results/reader.hpp"

#include <istream>
#include <ranges>
#include <set>
#include "apps/gpumalloc-bench/results/file_bytes.hpp"
#include "apps/gpumalloc-bench/support/errors.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

constexpr std::size_t deepest = 64;

void keep_summary(Result& result) {
  result.series = {};
  for (Phase& phase : result.phases) {
    if (phase.samples_us.empty()) continue;
    const auto [quickest, slowest] = std::ranges::minmax(phase.samples_us);
    phase.samples_us = std::vector{quickest, slowest};
  }
}

/// Takes each run and each result as the parser ends it: a whole tree would take twice the memory.
class Collector final : public Json::json_sax_t {
 public:
  Collector(const std::string& path, const ReadOptions& options)
      : bytes_(path), options_(options) {}

  /// Throws BadValue.
  ResultFile read() {
    std::istream stream(&bytes_);
    Json::sax_parse(stream, this);
    if (const std::string damage = bytes_.damage(complaint_); !damage.empty()) {
      if (options_.was_cut_short == nullptr || !is_torn()) throw BadValue(damage);
      *options_.was_cut_short = true;
      // A torn gzip member may decode to rubbish.
      if (fault_.starts_with("results[")) {
        file_.results.pop_back();
        fault_.clear();
      }
    }
    if (format_ > results_format) {
      throw BadValue(fmt::format("has schema {}, which is newer than this build; it reads up to {}",
                                 format_, results_format));
    }
    if (!fault_.empty()) throw BadValue(fault_);
    if (format_ == 0 || lists_ != 2)
      throw BadValue("is not a results file, which has the keys schema, runs and results");
    return std::move(file_);
  }

  [[nodiscard]] double format() const { return format_; }

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(std::int64_t value) override { return add(value); }
  bool number_unsigned(std::uint64_t value) override { return add(value); }
  bool number_float(double value, const std::string& /*typed*/) override { return add(value); }
  bool string(std::string& value) override { return add(value); }
  bool binary(Json::binary_t& /*value*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return open(); }
  bool end_array() override { return add(close().items); }

  bool start_array(std::size_t /*size*/) override {
    if (open_.empty()) throw BadValue("is not a JSON object");
    open();
    if (is_in_list()) {
      ++lists_;
    } else {
      bytes_.take_decimals(open_.back().items);
    }
    return true;
  }

  bool key(std::string& name) override {
    std::vector<Member>& members = open_.back().members;
    if (std::ranges::count(members, name, &Member::first) > 0)
      throw BadValue(fmt::format("has the key '{}' twice", name));
    if (open_.size() == 1) member_ = name;
    members.emplace_back(name, nullptr);
    return true;
  }

  bool end_object() override {
    std::vector<Member> members = close().members;
    return open_.empty() || add(Json::object_t(std::move_iterator(members.begin()),
                                               std::move_iterator(members.end())));
  }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const Json::exception& error) override {
    complaint_ = error.what();
    return false;
  }

 private:
  /// Not the library's own, which a growing object would copy.
  using Member = std::pair<std::string, Json>;
  /// An object or a list that the parser has begun.
  struct Open {
    std::vector<Member> members;
    Json::array_t items;
  };

  bool open() {
    if (open_.size() > deepest) throw BadValue(fmt::format("is nested more than {} deep", deepest));
    open_.emplace_back();
    return true;
  }

  Open close() {
    Open closed = std::move(open_.back());
    open_.pop_back();
    return closed;
  }

  [[nodiscard]] bool names_list() const { return member_ == "runs" || member_ == "results"; }
  [[nodiscard]] bool is_in_list() const {
    return open_.size() == 2 && open_.back().members.empty() && names_list();
  }

  bool add(Json json) {
    if (open_.empty()) throw BadValue("is not a JSON object");
    if (open_.size() == 1 || is_in_list()) {
      take(json);
    } else if (open_.back().members.empty()) {
      open_.back().items.push_back(std::move(json));
    } else {
      open_.back().members.back().second = std::move(json);
    }
    return true;
  }

  /// The schema may come last, and a newer one explains any fault, so the first is only noted.
  void take(Json& json) try {
    if (member_ == "schema" && json.is_number()) json.get_to(format_);
    if (!fault_.empty()) return;
    if (is_in_list() && member_ == "runs") {
      read_json(json, file_.runs.emplace_back());
    } else if (is_in_list()) {
      read_json(json, file_.results.emplace_back());
      if (options_.summaries) keep_summary(file_.results.back());
    } else if (names_list()) {
      if (!json.is_array()) throw BadValue("is not a list");
    } else if (member_ == "metrics") {
      read_json(json, file_.metrics);
    } else if (member_ != "schema") {
      file_.unknown[member_] = std::move(json);
    } else if (format_ != 1 && format_ != results_format) {
      throw BadValue(fmt::format("is not a number from 1 to {}", results_format));
    }
  } catch (const BadValue& fault) {
    const std::size_t count = member_ == "runs" ? file_.runs.size() : file_.results.size();
    fault_ = fmt::format("{}{}{} {}", member_, is_in_list() ? fmt::format("[{}]", count - 1) : "",
                         fault.place, fault.cause);
  }

  /// A torn write spoils one result's line and the file's end. More is another kind of damage.
  bool is_torn() {
    return member_ == "results" && lists_ == 2 &&
           std::count(std::istreambuf_iterator(&bytes_), {}, '\n') <=
               std::ranges::count(file_end, '\n') + 1;
  }

  FileBytes bytes_;
  const ReadOptions& options_;
  ResultFile file_;
  std::vector<Open> open_;
  std::string member_;  ///< The document's latest key.
  int lists_ = 0;
  double format_ = 0;
  std::string fault_;
  std::string complaint_;  ///< The parser's.
};

/// Format 1 does not say which floor is a case's. It is the floor with the most params, all of
/// which the case shares; of its repeats the last one before the case, else the first.
void find_floors(ResultFile& file) {
  using Params = std::map<std::string, std::string>;
  std::map<std::tuple<DeviceKind, std::string, Params>, std::size_t> floors;
  std::set<std::vector<std::string>> shapes;
  const auto enter = [&](const Result& floor) {
    const Params params = floor.sorted_params();
    const auto names = std::views::keys(params);
    shapes.emplace(names.begin(), names.end());
    floors[{file.run_of(floor).kind(), floor.workload, params}] = floor.id;
  };
  for (const Result& result : std::views::reverse(file.results)) {
    if (result.is_floor()) enter(result);
  }
  for (Result& result : file.results) {
    if (result.is_floor()) enter(result);
    if (result.is_floor() || result.profiled) continue;
    Params own = result.sorted_params();
    // The floor of a service case has the whole device.
    if (own.contains("launch")) own.erase("app-sms");
    std::size_t most_shared = 0;
    for (const std::vector<std::string>& names : shapes) {
      if (names.size() < most_shared) continue;
      Params shared = own;
      std::erase_if(shared, [&](const auto& param) {
        return !std::ranges::binary_search(names, param.first);
      });
      const auto found = floors.find({file.run_of(result).kind(), result.workload, shared});
      if (shared.size() < names.size() || found == floors.end()) continue;
      result.floor = found->second;
      most_shared = names.size();
    }
  }
}

void upgrade_format_1(ResultFile& file, std::span<const bench::Metric> known_metrics) {
  file.declare(known_metrics);
  for (std::size_t index = 0; index < file.results.size(); ++index) {
    file.results[index].id = index;
    file.results[index].profiled =
        file.results[index].message.find("profiled:") != std::string::npos;
  }
  find_floors(file);
}

/// Another tool may have moved results, or taken some out.
void make_ids_indices(std::vector<Result>& results) {
  std::multimap<std::size_t, std::size_t> indices;
  for (std::size_t index = 0; index < results.size(); ++index) {
    indices.emplace(std::exchange(results[index].id, index), index);
  }
  for (Result& result : results) {
    if (!result.floor) continue;
    const auto [first, last] = indices.equal_range(*result.floor);
    if (first != last && std::next(first) != last) {
      throw BadValue(fmt::format("results[{}].floor is {}, which is the id of several results",
                                 result.id, *result.floor));
    }
    result.floor = first != last ? std::optional(first->second) : std::nullopt;
  }
}

}  // namespace

ResultFile read_results(const std::string& path, const ReadOptions& options) try {
  Collector collector(path, options);
  ResultFile file = collector.read();
  for (const Result& result : file.results) {
    if (result.run < file.runs.size()) continue;
    throw BadValue(fmt::format("results[{}] names run {}, which the file lacks",
                               &result - file.results.data(), result.run));
  }
  if (collector.format() == 1) upgrade_format_1(file, options.known_metrics);
  make_ids_indices(file.results);
  return file;
} catch (const BadValue& fault) {
  throw UsageError(path, fault.cause);
}

}  // namespace gpumalloc::driver
