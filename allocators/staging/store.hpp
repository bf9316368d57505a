#pragma once

#include <cstddef>
#include <list>
#include <mutex>

#include "allocators/staging/hazards.hpp"
#include "simt/queue.hpp"
#include "simt/quietly.hpp"

namespace gpumalloc::staging {

/// Guards the records of every mirror and store. It is one lock because an eviction reaches from a
/// store into a mirror that some other thread may be taking to another store.
inline std::scoped_lock<std::mutex> lock_records() {
  static std::mutex mutex;
  return std::scoped_lock(mutex);
}

class Store;
class Tenant;

/// Device memory for one copy of one mirror.
struct Slot {
  Store* store = nullptr;
  void* data = nullptr;
  Hazards hazards;  ///< They outlast a tenant: the next must not overtake its write-back.
  Tenant* tenant = nullptr;
  bool is_current = false;
  unsigned leases = 0;
};

using SlotRef = std::list<Slot>::iterator;

/// What a store asks of a mirror before it takes a slot away.
class Tenant {
 public:
  Tenant() = default;
  Tenant(const Tenant&) = delete;
  Tenant& operator=(const Tenant&) = delete;
  virtual ~Tenant() = default;

  /// Queues a copy to the host, if the slot holds changes that the host lacks.
  virtual void write_back(Slot& slot) = 0;
  virtual void vacate(Slot& slot) noexcept = 0;
};

/// Where mirrors keep their copies on one device.
class Store {
 public:
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  virtual ~Store() = default;

 protected:
  /// `downloads` is a queue of the same device, and carries every copy to the host.
  explicit Store(simt::Queue& downloads) : downloads_(downloads) {}

  std::list<Slot>& slots() { return slots_; }

  /// Before the memory goes: saves what has changed, and waits for all that uses it.
  void close() noexcept {
    const auto lock = lock_records();
    for (Slot& slot : slots_) {
      if (slot.tenant != nullptr) {
        simt::quietly([&] { slot.tenant->write_back(slot); });
        slot.tenant->vacate(slot);
      }
      simt::quietly([&] { slot.hazards.synchronize(Access::write); });
    }
  }

 private:
  friend class Coherence;

  /// A vacant slot. If it throws, no data has been lost.
  virtual SlotRef take(std::size_t bytes) = 0;
  /// The slot has been vacated, but queued work may still use it.
  virtual void give_back(SlotRef slot) noexcept = 0;

  simt::Queue& downloads_;
  std::list<Slot> slots_;
};

}  // namespace gpumalloc::staging
