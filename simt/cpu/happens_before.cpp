#include "simt/cpu/happens_before.hpp"

#include <algorithm>
#include <functional>
#include <memory>
#include <unordered_map>
#include <utility>
#include <vector>

#include "simt/cpu/scheduler.hpp"

namespace gpumalloc::simt::cpu {
namespace {

using Counts = std::vector<std::uint32_t>;

/// Blocks start at multiples of this, so two that are apart never share such a piece.
constexpr std::uintptr_t piece_bytes = 16;

struct Use {
  std::uint64_t thread;
  std::uint32_t number;  ///< Among that thread's, from 1.
};

struct History {
  std::unordered_map<const void*, VectorClock> released_through;  ///< By atomic word.
  std::unordered_map<std::uintptr_t, Use> last_use;               ///< By piece.
};

History& history() {
  static History launch;
  return launch;
}

Thread& current() { return Scheduler::instance().current(); }
bool acquires(Order order) { return order != relaxed && order != release; }
bool releases(Order order) { return order != relaxed && order != acquire; }

/// Shares one of the two wherever that covers the other, which keeps the copies few.
void join(VectorClock& into, const VectorClock& other) {
  if (!other || other == into) return;
  if (into && std::ranges::equal(*into, *other, std::greater_equal{})) return;
  if (!into || std::ranges::equal(*into, *other, std::less_equal{})) {
    into = other;
    return;
  }
  Counts both(into->size());
  std::ranges::transform(*into, *other, both.begin(), std::ranges::max);
  into = std::make_shared<const Counts>(std::move(both));
}

template <class Visit>
void for_each_piece(const void* start, std::size_t bytes, Visit visit) {
  const auto address = reinterpret_cast<std::uintptr_t>(start);
  for (auto piece = address / piece_bytes; piece * piece_bytes < address + bytes; ++piece) {
    visit(piece);
  }
}

}  // namespace

void note_read(const void* address, Order order) {
  const auto word = history().released_through.find(address);
  if (word == history().released_through.end()) return;
  join(acquires(order) ? current().now : current().observed, word->second);
}

void note_write(const void* address, Order order, bool modifies) {
  VectorClock& word = history().released_through[address];
  if (!modifies) word.reset();
  join(word, releases(order) ? current().now : current().released);
}

void note_fence(Order order) {
  Thread& thread = current();
  if (acquires(order)) join(thread.now, std::exchange(thread.observed, {}));
  if (releases(order)) thread.released = thread.now;
}

void note_barrier(std::span<Thread* const> threads) {
  VectorClock all;
  for (const Thread* thread : threads) join(all, thread->now);
  for (Thread* thread : threads) thread->now = all;
}

void end_use(const void* start, std::size_t bytes) {
  tracks_order = true;
  Thread& thread = current();
  const Identity& who = thread.identity;
  const std::uint64_t index = who.block * who.threads + who.thread;
  Counts counts = thread.now ? *thread.now : Counts(who.blocks * who.threads);
  const Use use{index, ++counts[index]};
  thread.now = std::make_shared<const Counts>(std::move(counts));
  for_each_piece(start, bytes, [&](std::uintptr_t piece) { history().last_use[piece] = use; });
}

bool follows_earlier_uses(const void* start, std::size_t bytes) {
  const VectorClock& now = current().now;
  bool follows = true;
  for_each_piece(start, bytes, [&](std::uintptr_t piece) {
    const auto use = history().last_use.find(piece);
    if (use == history().last_use.end()) return;
    follows = follows && now && (*now)[use->second.thread] >= use->second.number;
  });
  return follows;
}

void forget_order() {
  if (std::exchange(tracks_order, false)) history() = {};
}

}  // namespace gpumalloc::simt::cpu
