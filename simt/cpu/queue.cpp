#include <chrono>
#include <cstring>
#include <deque>
#include <map>
#include <mutex>
#include <utility>

#include "simt/cpu/scheduler.hpp"
#include "simt/executors.hpp"
#include "simt/quietly.hpp"

namespace gpumalloc::simt::cpu {
namespace {

/// One for all queues, since a wait in one runs the steps of another.
std::scoped_lock<std::recursive_mutex> lock_queues() {
  static std::recursive_mutex mutex;
  return std::scoped_lock(mutex);
}

/// Steps that run as late as they may, which is the schedule that a missing wait cannot survive.
class Backlog {
 public:
  void add(std::function<void()> step) {
    const auto lock = lock_queues();
    steps_.push_back(std::move(step));
  }

  [[nodiscard]] std::uint64_t end() const {
    const auto lock = lock_queues();
    return begun_ + steps_.size();
  }

  void run_until(std::uint64_t position) {
    const auto lock = lock_queues();
    while (begun_ < position) {
      const std::function<void()> step = std::move(steps_.front());
      steps_.pop_front();
      ++begun_;
      step();
    }
  }

  void drop() {
    const auto lock = lock_queues();
    begun_ += steps_.size();
    steps_.clear();
  }

 private:
  std::deque<std::function<void()>> steps_;
  std::uint64_t begun_ = 0;
};

class CpuEvent final : public Event {
 public:
  explicit CpuEvent(std::shared_ptr<Backlog> backlog) : backlog_(std::move(backlog)) {}

  void synchronize() const override { backlog_->run_until(position_); }

 private:
  std::shared_ptr<Backlog> backlog_;
  std::uint64_t position_ = backlog_->end();
};

class CpuQueue final : public Queue {
 public:
  explicit CpuQueue(Memory& memory) : memory_(memory) {}

  ~CpuQueue() override {
    // While an error unwinds the stack, the memory that the steps use may be gone.
    if (std::uncaught_exceptions() == 0) quietly([this] { synchronize(); });
    backlog_->drop();
    for (const auto& [bytes, block] : spare_) memory_.release(block);
    for (const auto& [block, bytes] : lent_) memory_.release(block);
  }

  void* allocate(std::size_t bytes) override {
    const auto lock = lock_queues();
    if (const auto spare = spare_.extract(bytes)) {
      return lent_.emplace(spare.mapped(), bytes).first->first;
    }
    return lent_.emplace(memory_.allocate(bytes), bytes).first->first;
  }

  void release(void* block) override {
    const auto lock = lock_queues();
    const auto lent = lent_.extract(block);
    if (!lent) throw Error("release of a block that this queue's pool has not lent");
    // So that a use after the release shows.
    backlog_->add([block, bytes = lent.mapped()] { std::memset(block, 0xdd, bytes); });
    spare_.emplace(lent.mapped(), block);
  }

  SharedEvent record() override { return std::make_shared<CpuEvent>(backlog_); }

  void wait(const SharedEvent& event) override {
    backlog_->add([event] { event->synchronize(); });
  }

  void synchronize() override { backlog_->run_until(backlog_->end()); }

 private:
  void copy(void* target, const void* source, std::size_t bytes, Direction /*direction*/) override {
    if (bytes != 0) backlog_->add([=] { std::memcpy(target, source, bytes); });
  }

  void submit(const Kernel& kernel, Shape shape, Arguments arguments) override {
    backlog_->add([launch = Launch::of(kernel, shape, arguments)] {
      Scheduler::instance().submit(Stream::main, launch);
      Scheduler::instance().run_until_idle(Stream::main);
    });
  }

  Memory& memory_;
  std::shared_ptr<Backlog> backlog_ = std::make_shared<Backlog>();
  std::map<void*, std::size_t> lent_;
  std::multimap<std::size_t, void*> spare_;
};

class CpuStopwatch final : public Stopwatch {
 public:
  explicit CpuStopwatch(Queue& queue) : queue_(queue) {}

  Timing time(const Steps& ahead, const Steps& afterwards) override {
    queue_.synchronize();
    const auto start = std::chrono::steady_clock::now();
    ahead();
    queue_.synchronize();
    if (afterwards) afterwards();
    queue_.synchronize();
    const std::chrono::duration<double, std::micro> taken =
        std::chrono::steady_clock::now() - start;
    return {taken.count()};
  }

 private:
  Queue& queue_;
};

}  // namespace

std::unique_ptr<Queue> make_queue(Memory& memory) { return std::make_unique<CpuQueue>(memory); }

std::unique_ptr<Stopwatch> make_stopwatch(Queue& queue) {
  return std::make_unique<CpuStopwatch>(queue);
}

}  // namespace gpumalloc::simt::cpu
