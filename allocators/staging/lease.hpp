#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "allocators/staging/store.hpp"

namespace gpumalloc::staging {

/// A mirror's address on a device, for the work that is put in one queue while the lease lives. Its
/// line cannot be evicted meanwhile. Its end does not wait: it marks the queue, and whoever needs
/// the data or the memory next waits for that mark. `T` is const for a lease that only reads.
template <class T>
class [[nodiscard]] Lease {
 public:
  Lease(Lease&& other) noexcept
      : slot_(std::exchange(other.slot_, nullptr)), queue_(other.queue_), size_(other.size_) {}
  Lease& operator=(Lease&&) = delete;

  ~Lease() {
    if (slot_ == nullptr) return;
    const auto lock = lock_records();
    slot_->hazards.add(Use(queue_), std::is_const_v<T> ? Access::read : Access::write);
    --slot_->leases;
  }

  [[nodiscard]] T* data() const { return static_cast<T*>(slot_->data); }
  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  template <class>
  friend class Mirror;

  Lease(Slot& slot, simt::Queue& queue, std::size_t size)
      : slot_(&slot), queue_(queue), size_(size) {}

  Slot* slot_;
  simt::Queue& queue_;
  std::size_t size_;
};

}  // namespace gpumalloc::staging
