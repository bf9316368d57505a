#include "apps/gpumalloc-bench/program/program.hpp"

#include <fcntl.h>
#include <unistd.h>
#include <chrono>
#include <filesystem>
#include "apps/gpumalloc-bench/program/child.hpp"
#include "apps/gpumalloc-bench/results/advice.hpp"
#include "apps/gpumalloc-bench/run/case_result.hpp"
#include "apps/gpumalloc-bench/run/repeats.hpp"
#include "apps/gpumalloc-bench/support/errors.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"
#include "preload/interface.hpp"
#include "preload/variables.hpp"

namespace gpumalloc::driver {
namespace {

constexpr std::uint64_t mebibyte = 1 << 20;

bench::Workload program_workload(std::string_view name) {
  return {.name = name,
          .options = {{.name = "command"}, {.name = "heap"}},
          .metrics = Program::metrics()};
}

const bench::Workload& workload_named(std::string_view name) {
  static const std::array all{program_workload(program_case::counts),
                              program_workload(program_case::times),
                              program_workload(program_case::heap)};
  return *find_named(all, name);
}

/// In a child.
void redirect(const std::string& input, const Capture& output, const Capture& errors) {
  const Descriptor file(checked(::open(input.c_str(), O_RDONLY | O_CLOEXEC), input.c_str()));
  checked(::dup2(file.get(), STDIN_FILENO), "dup2");
  checked(::dup2(output.descriptor(), STDOUT_FILENO), "dup2");
  checked(::dup2(errors.descriptor(), STDERR_FILENO), "dup2");
}

std::string with_last_line(const std::string& message, const Capture& errors) {
  const std::string line = errors.last_line();
  return line.empty() ? message : fmt::format("{}: {}", message, line);
}

void fail(Result& result, std::string_view status, const std::string& message) {
  if (result.is_ok()) result.status = status;
  result.add_caveat(message);
}

double total_us(const Report& report) {
  double total = 0;
  for (const Kernel& kernel : report.timed) total += kernel.time_us;
  return total;
}

std::optional<std::uint64_t> inherited_heap() try {
  return preload::heap_variable();
} catch (const preload::BadVariable& error) {
  throw UsageError(error.what());
}

}  // namespace

std::optional<std::uint64_t> read_heap(const Entries& options) {
  const Entry* entry = options.get("heap");
  if (entry == nullptr) return std::nullopt;
  const Values values = parse_axis(bench::heap_option(), *entry);
  if (values.size() != 1) throw UsageError(entry->place, "takes one size");
  const auto* bytes = std::get_if<std::uint64_t>(&values.front());
  return bytes != nullptr ? std::optional(*bytes) : std::nullopt;
}

Program::Program(std::vector<std::string> command, const Entries& options)
    : command_(std::move(command)), limits_(read_limits(options)), heap_(read_heap(options)) {
  if (!options.contains("timeout")) limits_.timeout_seconds = 600;
  // The results must say which heap they are of.
  if (!heap_) heap_ = inherited_heap();
  if (const Entry* check = options.get("check")) check_ = check->text;
  if (const Entry* input = options.get("input")) {
    input_ = input->text;
    if (!std::filesystem::is_regular_file(input_) || ::access(input_.c_str(), R_OK) != 0)
      throw UsageError(input->place, fmt::format("'{}' is not a file that can be read", input_));
  }
  if (const Entry* list = options.get("allocator")) {
    allocators_ = library_.find(*list);
  } else {
    for (const Library::Allocator& each : library_.allocators(true)) {
      const bool is_usual = each.name == "turnstile" || each.name == "scatter" ||
                            each.name == "ouroboros" || each.origin == origin::external;
      if (is_usual && each.why_unfit.empty()) allocators_.push_back(each);
    }
  }
  std::erase_if(allocators_, [](const auto& each) { return each.name == preload::baseline; });
  for (const char* name : {preload::baseline, preload::untouched})
    allocators_.push_back({name, std::string(origin::vendor)});
  Library::require_gpu();
}

std::vector<bench::Metric> Program::metrics() {
  using enum bench::Unit;
  return {{"program_s", s, "wall time of one run, without relinking"},
          {"heap_bytes", bytes, "heap that it ran on"},
          {"builtin_heap_bytes", bytes, "heap of CUDA's beside that one"},
          {"peak_live_bytes", bytes, "most bytes in use at once"},
          {"never_freed_blocks", count, "blocks never freed"}};
}

Task Program::task_for(const Library::Allocator& allocator, const bench::Workload& workload) {
  auto& [names, backend] = backends_.emplace_back(allocator, bench::Backend());
  backend.info = {.name = names.name, .origin = names.origin, .revision = names.revision};
  std::vector<std::string> words;
  std::ranges::transform(command_, std::back_inserter(words), shell_word);
  bench::Params params{{"command", join(words, " ")}};
  if (heap_) params["heap"] = *heap_;
  return {{&backend, &workload, bench::modes.data(), std::move(params)}, limits_};
}

Program::Outcome Program::run(const bench::Case& spec, const std::string& allocator,
                              std::optional<std::uint64_t> heap, double seconds,
                              const Heartbeat& heartbeat) const {
  const Capture report;
  const Capture output;
  const Capture errors;
  Environment environment = library_.environment(allocator, heap);
  environment[preload::variable::report] = report.path();
  const auto start = std::chrono::steady_clock::now();
  const std::optional<int> end = Child([&] {
                                   redirect(input_, output, errors);
                                   execute(command_, environment);
                                 }).wait(seconds, heartbeat);
  const std::chrono::duration<double> wall = std::chrono::steady_clock::now() - start;

  Outcome outcome{describe_case(spec), Report(report.text())};
  Result& result = outcome.result;
  result.metrics = {{"wall_s", wall.count()},
                    {"program_s", std::max(wall.count() - outcome.report.relink_s, 0.0)}};
  if (outcome.report.heap_bytes != 0)
    result.metrics["heap_bytes"] = static_cast<double>(outcome.report.heap_bytes);
  if (outcome.report.has_builtin_heap)
    result.metrics["builtin_heap_bytes"] = result.metrics["heap_bytes"];
  if (!outcome.report.stopped.empty()) {
    fail(result, status::unsupported, outcome.report.stopped);
    return outcome;
  }
  if (outcome.report.nulls != 0) {
    result.add_caveat(fmt::format("{} got null on a heap of {}",
                                  counted(outcome.report.nulls, "request"),
                                  bytes_text(outcome.report.heap_bytes)));
  }
  if (!outcome.report.cuda_error.empty())
    fail(result, status::crashed, "CUDA reported " + outcome.report.cuda_error);
  if (!end) fail(result, status::timeout, fmt::format("it was killed after {:.3g} s", seconds));
  if (end.value_or(0) != 0)
    fail(result, status::crashed, with_last_line("it " + describe_end(end.value_or(0)), errors));
  if (result.is_ok()) judge(outcome, output.path(), heartbeat);
  return outcome;
}

/// Of a run that ended well.
void Program::judge(Outcome& outcome, const std::string& output_path,
                    const Heartbeat& heartbeat) const {
  Result& result = outcome.result;
  if (!outcome.report.device) {
    fail(result, status::unsupported, "it launched no kernel");
  } else if (!outcome.report.is_whole) {
    fail(result, status::unsupported,
         "a process left without running its exit handlers, so its kernels' times are lost");
  } else if (!check_.empty()) {
    const Capture said;
    const std::optional<int> end = Child([&] {
                                     redirect(output_path, said, said);
                                     execute(std::array<std::string, 3>{"sh", "-c", check_}, {});
                                   }).wait(limits_.timeout_seconds, heartbeat);
    if (end != 0) {
      fail(result, status::corrupt,
           with_last_line("the check " + (end ? describe_end(*end) : "timed out"), said));
    }
  }
  if (!result.is_ok()) return;
  if (outcome.report.nulls != 0) result.status = status::exhausted;
  result.requests = counted_.requests.value_or(0);
  result.failed = outcome.report.nulls;
}

void Program::count(const Heartbeat& heartbeat) {
  const Task task =
      task_for({"turnstile", std::string(origin::original)}, workload_named(program_case::counts));
  auto [result, report] =
      run(task.spec, preload::counting, heap_, limits_.timeout_seconds, heartbeat);
  if (!report.device || result.status == status::unsupported)
    throw UsageError(command_.front(), result.message);
  device_ = *report.device;
  watch_.emplace(device_.uuid);
  for (const auto& [size, count] : report.sizes) {
    result.series["request_sizes"].push_back(size);
    result.series["request_counts"].push_back(count);
  }

  preload::KernelCounts total;
  for (const Kernel& kernel : report.counted) add_counts(total, kernel);
  result.kernels = report.counted;
  // Its times are those of the counting.
  result.metrics.erase("program_s");
  if (report.is_whole && report.cuda_error.empty()) {
    result.metrics["peak_live_bytes"] = static_cast<double>(total.peak_live_bytes);
    result.metrics["never_freed_blocks"] = static_cast<double>(total.never_freed);
  }
  if (result.requests) result.requests = total.requests;
  if (has_wrong_frees(result)) {
    result.status = status::corrupt;
    result.add_caveat(fmt::format("it frees {} twice, and {} that it never got from the heap",
                                  counted(total.double_frees, "block"),
                                  counted(total.foreign_frees, "pointer")));
    result.requests = result.failed = std::nullopt;
  }
  counted_ = std::move(result);
}

std::vector<Task> Program::tasks() {
  const Library::Allocator counter{counted_.allocator, counted_.origin};
  std::vector<Task> tasks{task_for(counter, workload_named(program_case::counts))};
  // A wrong `free` would damage any allocator, and the times would be of that damage.
  if (counted_.requests == 0U || has_wrong_frees(counted_)) return tasks;
  for (const Library::Allocator& allocator : allocators_)
    tasks.push_back(task_for(allocator, workload_named(program_case::times)));
  if (!heap_) tasks.push_back(task_for({"none", "none"}, workload_named(program_case::heap)));
  return tasks;
}

Result Program::time_once(const bench::Case& spec, const Heartbeat& heartbeat) const {
  auto [result, report] =
      run(spec, std::string(spec.backend->info.name), heap_, limits_.timeout_seconds, heartbeat);
  if (!ran_to_its_end(result)) return result;
  result.phases.push_back(
      {{.name = "kernels", .samples_us = {total_us(report)}}, total_us(report)});
  result.kernels = std::move(report.timed);
  return result;
}

Result Program::find_heap(const bench::Case& spec, const ResultFile& so_far,
                          const Heartbeat& heartbeat) const {
  std::vector<const Result*> results;
  results.reserve(so_far.results.size());
  for (const Result& result : so_far.results) results.push_back(&result);
  const Result* winner = Ranking(results).choice();
  Result found = describe_case(spec);
  if (winner == nullptr || !winner->metrics.contains("heap_bytes") ||
      !counted_.metrics.contains("peak_live_bytes")) {
    fail(found, status::unsupported, "the program did not run well enough to try smaller heaps");
    return found;
  }
  // A heap on which it only just runs, or runs slowly, is no advice.
  const double slowest_us = 1.1 * interval_of(*winner).high + 100;
  const double seconds = std::min(5 * winner->metrics.at("program_s") + 5, limits_.timeout_seconds);
  const auto runs_well = [&](std::uint64_t bytes) {
    const auto [result, report] = run(spec, winner->allocator, bytes, seconds, heartbeat);
    return result.is_ok() && total_us(report) <= slowest_us;
  };
  const auto known = static_cast<std::uint64_t>(winner->metrics.at("heap_bytes"));
  std::uint64_t bytes = static_cast<std::uint64_t>(1.25 * counted_.metrics.at("peak_live_bytes")) /
                            mebibyte * mebibyte +
                        mebibyte;
  // CUDA makes no smaller heap.
  if (winner->allocator == preload::baseline) bytes = std::max(bytes, 4 * mebibyte);
  for (int in_a_row = 0; bytes < known && in_a_row < 2;) {
    in_a_row = runs_well(bytes) ? in_a_row + 1 : 0;
    if (in_a_row == 0) bytes *= 2;
  }

  found.allocator = winner->allocator;
  found.origin = winner->origin;
  found.adapter = winner->adapter;
  found.requests = winner->requests;
  found.failed = 0;
  found.metrics["heap_bytes"] = static_cast<double>(std::min(bytes, known));
  if (winner->metrics.contains("builtin_heap_bytes"))
    found.metrics["builtin_heap_bytes"] = found.metrics["heap_bytes"];
  return found;
}

Result Program::measure(const Task& task, const ResultFile& so_far, const Heartbeat& heartbeat) {
  if (task.spec.workload->name == program_case::counts) return counted_;
  if (task.spec.workload->name == program_case::heap)
    return find_heap(task.spec, so_far, heartbeat);
  const auto most = static_cast<unsigned>(limits_.processes_on(simt::Executor::gpu));
  return measure_repeats(task,
                         {.fewest = limits_.processes ? most : 3,
                          .most = most,
                          .seconds = 15,
                          .watch = watch_ ? &*watch_ : nullptr,
                          .own_processes = [] { return 0; }},
                         [&](unsigned /*repeat*/) { return time_once(task.spec, heartbeat); });
}

}  // namespace gpumalloc::driver
