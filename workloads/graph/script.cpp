#include "workloads/graph/script.hpp"

#include <algorithm>
#include <random>
#include <span>
#include <unordered_map>
#include <utility>

#include "workloads/graph/kernels.hpp"

namespace gpumalloc::workloads::graph {
namespace {

class Writer {
 public:
  Writer(const bench::Graph& start, const Pace& pace)
      : start_(start), pace_(pace), random_(pace.seed) {}

  Script write() && {
    for (std::uint32_t vertex = 0; vertex < start_.vertices(); ++vertex) {
      resize(script_.build, 0, row(vertex).size());
    }
    for (std::uint64_t number = 0; number < pace_.batches; ++number) {
      for (const bool inserts : {true, false}) {
        script_.batches.push_back(
            apply(draw_sources(number * pace_.window / 2, pace_.window), inserts));
      }
    }
    bench::Graph& result = script_.result;
    result.offsets = {0};
    for (std::uint32_t vertex = 0; vertex < start_.vertices(); ++vertex) {
      const auto targets = row(vertex);
      result.targets.insert(result.targets.end(), targets.begin(), targets.end());
      result.offsets.push_back(result.targets.size());
      resize(script_.teardown, targets.size(), 0);
    }
    return std::move(script_);
  }

 private:
  std::uint32_t below(std::uint64_t end) { return static_cast<std::uint32_t>(random_() % end); }

  [[nodiscard]] std::span<const std::uint32_t> row(std::uint32_t vertex) const {
    if (const auto found = changed_.find(vertex); found != changed_.end()) return found->second;
    const std::uint64_t first = start_.offsets[vertex];
    return std::span(start_.targets).subspan(first, start_.offsets[vertex + 1] - first);
  }

  std::vector<std::uint32_t> draw_sources(std::uint64_t first, std::uint64_t width) {
    std::vector<std::uint32_t> sources(pace_.batch);
    for (std::uint32_t& source : sources) {
      source = static_cast<std::uint32_t>((first + below(width)) % start_.vertices());
    }
    std::ranges::sort(sources);
    return sources;
  }

  Batch apply(const std::vector<std::uint32_t>& sources, bool inserts) {
    Batch batch{.inserts = inserts};
    for (auto next = sources.begin(); next != sources.end();) {
      const std::uint32_t vertex = *next;
      const auto before = row(vertex);
      auto& targets = changed_.try_emplace(vertex, before.begin(), before.end()).first->second;
      for (; next != sources.end() && *next == vertex; ++next) {
        if (!inserts && targets.empty()) continue;
        batch.sources.push_back(vertex);
        batch.values.push_back(below(inserts ? start_.vertices() : targets.size()));
        if (inserts) {
          targets.push_back(batch.values.back());
        } else {
          targets[batch.values.back()] = targets.back();
          targets.pop_back();
        }
      }
      resize(batch.calls, before.size(), targets.size());
    }
    return batch;
  }

  void resize(Calls& calls, std::size_t from, std::size_t to) {
    const std::size_t old_bytes = array_bytes(static_cast<std::uint32_t>(from));
    const std::size_t new_bytes = array_bytes(static_cast<std::uint32_t>(to));
    if (old_bytes == new_bytes) return;
    calls.mallocs += to != 0 ? 1 : 0;
    calls.frees += from != 0 ? 1 : 0;
    script_.largest_array = std::max(script_.largest_array, new_bytes);
    script_.total_bytes += simt::round_up(new_bytes, granule_bytes);
    live_bytes_ += simt::round_up(new_bytes, granule_bytes);
    script_.peak_bytes = std::max(script_.peak_bytes, live_bytes_);
    live_bytes_ -= simt::round_up(old_bytes, granule_bytes);
  }

  const bench::Graph& start_;
  Pace pace_;
  std::mt19937_64 random_;
  std::unordered_map<std::uint32_t, std::vector<std::uint32_t>> changed_;
  std::uint64_t live_bytes_ = 0;
  Script script_;
};

}  // namespace

Script write_script(const bench::Graph& start, const Pace& pace) {
  return Writer(start, pace).write();
}

}  // namespace gpumalloc::workloads::graph
