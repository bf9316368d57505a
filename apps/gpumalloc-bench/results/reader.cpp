#include "apps/gpumalloc-bench/results/reader.hpp"

#include <zlib.h>
#include <cstring>
#include <deque>
#include <future>
#include <memory>
#include <ranges>
#include <set>
#include <thread>
#include "apps/gpumalloc-bench/results/json.hpp"
#include "apps/gpumalloc-bench/support/errors.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

constexpr int deepest_result = 64;

/// A file's bytes, as the parser's iterator.
class FileBytes {
 public:
  struct State {
    gzFile file;
    int next = gzgetc(file);
  };

  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = void;
  using reference = char;

  /// Without a state it is the end.
  explicit FileBytes(State* state = nullptr) : state_(state) {}

  char operator*() const { return static_cast<char>(state_->next); }
  FileBytes& operator++() {
    state_->next = gzgetc(state_->file);
    return *this;
  }
  // The parser itself would take a zero byte for the end, and say nothing.
  bool operator==(const FileBytes& /*end*/) const { return state_->next <= 0; }

 private:
  State* state_;
};

/// Takes each run and each result as the parser ends it: a whole tree would take twice the memory.
class Collector {
 public:
  explicit Collector(const ReadOptions& options) : options_(options) {}

  bool operator()(int depth, Json::parse_event_t event, Json& json) {
    using Event = Json::parse_event_t;
    if (depth >= deepest_result + 1) {
      throw BadValue(fmt::format("is nested more than {} deep", deepest_result));
    }
    if (event == Event::object_start) keys_.emplace_back();
    if (event == Event::object_end) keys_.pop_back();
    if (event == Event::key) {
      const auto& key = json.get_ref<const std::string&>();
      if (!keys_.back().insert(key).second)
        throw BadValue(fmt::format("has the key '{}' twice", key));
      if (depth == 1) member_ = key;
    }
    if (depth == 0 && event != Event::object_start && event != Event::object_end) {
      throw BadValue("is not a JSON object");
    }
    if (depth == 1)
      in_list_ = event == Event::array_start && (member_ == "runs" || member_ == "results");
    if (event == Event::key || event == Event::object_start || event == Event::array_start)
      return true;
    if (depth == 1) take_member(json);
    if (depth == 2 && in_list_) take_element(json);
    return depth > 2 || (depth == 2 && !in_list_);
  }

  /// Throws BadValue.
  ResultFile finish(bool is_cut_short) {
    if (format_ > results_format) {
      throw BadValue(fmt::format("has schema {}, which is newer than this build; it reads up to {}",
                                 format_, results_format));
    }
    // A torn gzip member may decode to rubbish.
    if (is_cut_short && fault_.starts_with("results[")) {
      file_.results.pop_back();
      fault_.clear();
    }
    if (!fault_.empty()) throw BadValue(fault_);
    if (format_ == 0 || lists_ + (is_cut_short && in_list_ ? 1 : 0) != 2) {
      throw BadValue("is not a results file, which has the keys schema, runs and results");
    }
    for (const Result& result : file_.results) {
      if (result.run < file_.runs.size()) continue;
      throw BadValue(fmt::format("results[{}] names run {}, which the file lacks",
                                 &result - file_.results.data(), result.run));
    }
    return std::move(file_);
  }

  [[nodiscard]] double format() const { return format_; }
  [[nodiscard]] bool has_reached_results() const { return member_ == "results" && lists_ > 0; }

 private:
  /// The schema may come last, and a newer one explains any fault, so the first is only noted.
  template <class Read>
  void noting_fault(std::string_view name, std::optional<std::size_t> index, const Read& read) {
    try {
      if (fault_.empty()) read();
    } catch (const BadValue& fault) {
      fault_ = fmt::format("{}{}{} {}", name, index ? fmt::format("[{}]", *index) : "", fault.place,
                           fault.cause);
    }
  }

  void take_member(Json& json) {
    if (member_ == "schema" && json.is_number()) json.get_to(format_);
    noting_fault(member_, std::nullopt, [&] {
      if (member_ == "runs" || member_ == "results") {
        ++lists_;
        if (!json.is_array()) throw BadValue("is not a list");
      } else if (member_ == "metrics") {
        read_json(json, file_.metrics);
      } else if (member_ != "schema") {
        file_.unknown[member_] = std::move(json);
      } else if (format_ != 1 && format_ != results_format) {
        throw BadValue(fmt::format("is not a number from 1 to {}", results_format));
      }
    });
  }

  void take_element(Json& json) {
    if (member_ == "runs") {
      noting_fault(member_, file_.runs.size(), [&] { read_json(json, file_.runs.emplace_back()); });
      return;
    }
    noting_fault(member_, file_.results.size(), [&] {
      Result& result = file_.results.emplace_back();
      read_json(json, result);
      if (!options_.summaries) return;
      result.series = {};
      for (Phase& phase : result.phases) {
        if (phase.samples_us.empty()) continue;
        const auto [quickest, slowest] = std::ranges::minmax(phase.samples_us);
        phase.samples_us = std::vector{quickest, slowest};
      }
    });
  }

  const ReadOptions& options_;
  ResultFile file_;
  std::vector<std::set<std::string>> keys_;  ///< Of each object that is open.
  std::string member_;                       ///< Of the document.
  bool in_list_ = false;
  int lists_ = 0;
  double format_ = 0;
  std::string fault_;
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

/// Why the bytes are no JSON, or nothing if they are.
std::string parse_file(FileBytes::State& bytes, Collector& collector) {
  const bool is_empty = bytes.next < 0;
  std::string cause;
  try {
    std::ignore = Json::parse(FileBytes(&bytes), FileBytes(), std::ref(collector));
  } catch (const Json::exception& error) {
    std::string_view text = error.what();
    // Without the library's code for the error, and the text that it had read.
    text.remove_prefix(
        text.find(text.find(" at line") != std::string_view::npos ? " at line" : " "));
    cause = fmt::format("is not JSON in UTF-8{:.200}", text.substr(0, text.find("; last read")));
    if (bytes.next < 0 && text.find("; expected end of input") == std::string_view::npos)
      cause = is_empty ? "is empty" : "is cut short";
  }
  int error = Z_OK;
  gzerror(bytes.file, &error);
  if (error == Z_ERRNO) throw BadValue(std::strerror(errno));
  if (error != Z_OK) return "its gzip data is damaged or cut short";
  return bytes.next == 0 ? "holds a zero byte, and so is not JSON in UTF-8" : cause;
}

/// A torn write spoils one result's line and the file's end. More is another kind of damage.
bool is_near_end(gzFile file) {
  auto lines = std::ranges::count(file_end, '\n') + 1;
  for (int byte = 0; lines >= 0 && (byte = gzgetc(file)) >= 0;) lines -= byte == '\n' ? 1 : 0;
  return lines >= 0;
}

}  // namespace

ResultFile read_results(const std::string& path, const ReadOptions& options) try {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> handle(gzopen(path.c_str(), "rbe"), gzclose_r);
  if (handle == nullptr) throw BadValue(std::strerror(errno));
  FileBytes::State bytes{handle.get()};
  Collector collector(options);
  const std::string damage = parse_file(bytes, collector);
  if (!damage.empty()) {
    if (options.was_cut_short == nullptr || !collector.has_reached_results() ||
        !is_near_end(bytes.file))
      throw BadValue(damage);
    *options.was_cut_short = true;
  }
  ResultFile file = collector.finish(!damage.empty());
  if (collector.format() == 1) upgrade_format_1(file, options.known_metrics);
  make_ids_indices(file.results);
  return file;
} catch (const BadValue& fault) {
  throw UsageError(path, fault.cause);
}

std::vector<ResultFile> read_results(std::span<const std::string> paths,
                                     const ReadOptions& options) {
  std::vector<ResultFile> files;
  std::deque<std::future<ResultFile>> reading;
  for (std::size_t started = 0; files.size() < paths.size(); reading.pop_front()) {
    for (; started < paths.size() && reading.size() <= std::thread::hardware_concurrency();
         ++started) {
      reading.push_back(std::async(std::launch::async,
                                   [&, started] { return read_results(paths[started], options); }));
    }
    files.push_back(reading.front().get());
  }
  return files;
}

}  // namespace gpumalloc::driver
