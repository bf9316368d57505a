#include "simt/cpu/deadlock.hpp"

#include <fmt/format.h>

#include <array>
#include <map>

namespace gpumalloc::simt::cpu {
namespace {

std::string awaited(const Thread& thread) {
  if (thread.state == Thread::State::barrier) return "a block barrier";
  if (thread.state == Thread::State::collective) return "other lanes in a warp collective";
  return thread.reason != nullptr ? thread.reason : "something that they poll";
}

}  // namespace

std::string describe_waits(const std::list<Block>& blocks) {
  constexpr std::array<const char*, stream_count> kernels{"application", "manager", "collector"};
  struct Waiters {
    unsigned count = 0;
    Identity first;
  };
  std::map<std::pair<Stream, std::string>, Waiters> groups;
  for (const Block& block : blocks) {
    for (const Thread& thread : block.threads) {
      if (thread.state == Thread::State::done) continue;
      Waiters& waiters = groups[{block.stream, awaited(thread)}];
      if (waiters.count++ == 0) waiters.first = thread.identity;
    }
  }

  std::string text = "deadlock";
  const char* separator = ": ";
  for (const auto& [key, waiters] : groups) {
    text += fmt::format("{}{} {} thread(s), from block {} thread {}, wait for {}", separator,
                        waiters.count, kernels.at(static_cast<std::size_t>(key.first)),
                        waiters.first.block, waiters.first.thread, key.second);
    separator = "; ";
  }
  return text;
}

}  // namespace gpumalloc::simt::cpu
