#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "simt/device.hpp"

namespace gpumalloc::simt {

/// A point in a queue. It may outlive the queue.
class Event {
 public:
  Event() = default;
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;
  virtual ~Event() = default;

  /// Blocks the host until all that was queued before this point has finished.
  virtual void synchronize() const = 0;
};

using SharedEvent = std::shared_ptr<const Event>;

/// A stream of one's own. Calls return at once, and their work is done later, in order; whatever it
/// reads or writes must stay until then. A queue finishes its work before it is destroyed.
class Queue {
 public:
  Queue() = default;
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  virtual ~Queue() = default;

  /// On a GPU a copy blocks the host unless the host's memory is pinned.
  void upload(void* target, const void* source, std::size_t bytes) {
    copy(target, source, bytes, Direction::to_device);
    bytes_to_device_ += bytes;
  }

  void download(void* target, const void* source, std::size_t bytes) {
    copy(target, source, bytes, Direction::to_host);
    bytes_to_host_ += bytes;
  }

  [[nodiscard]] std::uint64_t bytes_to_device() const { return bytes_to_device_; }
  [[nodiscard]] std::uint64_t bytes_to_host() const { return bytes_to_host_; }

  template <class... Args>
  void launch(const Kernel& kernel, Shape shape, const Args&... args) {
    const std::array<const void*, sizeof...(Args)> arguments{static_cast<const void*>(&args)...};
    submit(kernel, shape, arguments);
  }

  /// From the queue's stream-ordered pool, which keeps what is released until the queue is
  /// destroyed. Work that is queued between the two calls may use the block. Throws OutOfMemory.
  virtual void* allocate(std::size_t bytes) = 0;
  virtual void release(void* block) = 0;

  virtual SharedEvent record() = 0;
  /// Holds back what is queued from now on until `event`, which any queue may have recorded.
  virtual void wait(const SharedEvent& event) = 0;
  virtual void synchronize() = 0;

 protected:
  enum class Direction : std::uint8_t { to_device, to_host };

 private:
  virtual void copy(void* target, const void* source, std::size_t bytes, Direction direction) = 0;
  virtual void submit(const Kernel& kernel, Shape shape, Arguments arguments) = 0;

  std::atomic<std::uint64_t> bytes_to_device_ = 0;
  std::atomic<std::uint64_t> bytes_to_host_ = 0;
};

/// The CPU executor's does nothing until somebody waits for it, so that a missing wait shows.
/// A program that has only the headers makes a `GpuQueue` instead.
std::unique_ptr<Queue> open_queue(Device& device);

}  // namespace gpumalloc::simt
