#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <utility>
#include <vector>

#include "simt/queue.hpp"

namespace gpumalloc::staging {

enum class Access : std::uint8_t { read, write };

/// The end of some queued work.
class Use {
 public:
  /// All that is in `queue` now. If that cannot be marked, the error goes to whoever waits for it:
  /// the work is under way, and must not be forgotten.
  explicit Use(simt::Queue& queue) : queue_(&queue) {
    try {
      end_ = queue.record();
    } catch (const simt::Error&) {
      end_ = std::make_shared<Unmarked>();
    }
  }

  [[nodiscard]] bool shares_queue_with(const Use& other) const { return queue_ == other.queue_; }
  void synchronize() const { end_->synchronize(); }

  void hold_back(simt::Queue& queue) const {
    if (&queue != queue_) queue.wait(end_);
  }

 private:
  struct Unmarked final : simt::Event {
    void synchronize() const override { std::rethrow_exception(error); }

    std::exception_ptr error = std::current_exception();
  };

  /// Only compared. If another queue has the address by now, this one's work has finished.
  const simt::Queue* queue_;
  simt::SharedEvent end_;
};

/// The queued work that uses one piece of memory: the last write, and the reads since.
class Hazards {
 public:
  /// Makes what is queued next wait for whatever `access` would race with.
  void order(simt::Queue& queue, Access access) const {
    for (const Use& use : conflicts(access)) use.hold_back(queue);
  }

  /// The same, for the host.
  void synchronize(Access access) const {
    for (const Use& use : conflicts(access)) use.synchronize();
  }

  /// `use` must have been ordered, so that it stands for those that it replaces.
  void add(Use use, Access access) {
    if (access == Access::write) {
      uses_.clear();
    } else {
      std::erase_if(uses_, [&](const Entry& entry) {
        return entry.access == Access::read && entry.use.shares_queue_with(use);
      });
    }
    uses_.push_back({std::move(use), access});
  }

 private:
  struct Entry {
    Use use;
    Access access;
  };

  [[nodiscard]] std::vector<Use> conflicts(Access access) const {
    std::vector<Use> found;
    for (const Entry& entry : uses_) {
      if (access == Access::write || entry.access == Access::write) found.push_back(entry.use);
    }
    return found;
  }

  std::vector<Entry> uses_;
};

}  // namespace gpumalloc::staging
