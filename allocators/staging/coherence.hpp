#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <vector>

#include "allocators/staging/hazards.hpp"
#include "allocators/staging/store.hpp"

namespace gpumalloc::staging {

enum class Intent : std::uint8_t { read, write, overwrite };

/// The protocol behind `Mirror`, in bytes. A copy counts as current once its transfer is queued,
/// and its hazards make every user wait for that. Data passes between devices through the host, so
/// while the host's copy is stale exactly one slot is current.
class Coherence final : private Tenant {
 public:
  explicit Coherence(std::span<std::byte> host) : host_(host) {}

  ~Coherence() override {
    const auto lock = lock_records();
    while (!slots_.empty()) give_back(slots_.back());
    simt::quietly([this] { host_hazards_.synchronize(Access::write); });
  }

  void open_on_host(Intent intent) {
    // A copy, so that other threads go on while this one waits.
    const Hazards pending = claim_host(intent);
    pending.synchronize(access_of(intent));
  }

  /// The slot comes with one more lease, which the caller must end.
  Slot& open_in(Store& store, simt::Queue& queue, Intent intent) {
    const auto lock = lock_records();
    refuse_conflict(intent);
    Slot& slot = slot_in(store);
    if (intent != Intent::overwrite) upload(slot, queue);
    slot.hazards.order(queue, access_of(intent));
    if (intent != Intent::read) leave_current(&slot);
    last_lease_writes_ = intent != Intent::read;
    ++slot.leases;
    return slot;
  }

  void prefetch(Store& store, simt::Queue& queue) {
    const auto lock = lock_records();
    refuse_conflict(Intent::read);
    upload(slot_in(store), queue);
  }

  void prefetch_to_host() {
    const auto lock = lock_records();
    refuse_conflict(Intent::read);
    download();
  }

  void release(const Store& store) {
    const auto lock = lock_records();
    const auto held = find(store);
    if (held == slots_.end()) return;
    if ((*held)->leases != 0) throw std::logic_error("a mirror cannot give up a leased copy");
    write_back(**held);
    give_back(*held);
  }

  [[nodiscard]] bool is_current_on_host() const {
    const auto lock = lock_records();
    return host_is_current_;
  }

  [[nodiscard]] bool is_current_in(const Store& store) const {
    const auto lock = lock_records();
    const auto held = find(store);
    return held != slots_.end() && (*held)->is_current;
  }

 private:
  static Access access_of(Intent intent) {
    return intent == Intent::read ? Access::read : Access::write;
  }

  Hazards claim_host(Intent intent) {
    const auto lock = lock_records();
    refuse_conflict(intent);
    if (intent != Intent::overwrite) download();
    if (intent != Intent::read) leave_current(nullptr);
    return host_hazards_;
  }

  /// The work of a lease that has not ended has no mark yet, so nothing can wait for it.
  void refuse_conflict(Intent intent) const {
    if (std::ranges::all_of(slots_, [](SlotRef slot) { return slot->leases == 0; })) return;
    if (last_lease_writes_) throw std::logic_error("a mirror is used while leased for writing");
    if (intent != Intent::read) throw std::logic_error("a mirror is written while leased");
  }

  [[nodiscard]] std::vector<SlotRef>::const_iterator find(const Store& store) const {
    return std::ranges::find(slots_, &store, [](SlotRef slot) { return slot->store; });
  }

  Slot& slot_in(Store& store) {
    if (const auto held = find(store); held != slots_.end()) return **held;
    Slot& slot = *slots_.emplace_back(store.take(host_.size()));
    slot.tenant = this;
    return slot;
  }

  /// Null is the host.
  void leave_current(const Slot* only) {
    host_is_current_ = only == nullptr;
    for (const auto& slot : slots_) slot->is_current = &*slot == only;
  }

  void upload(Slot& slot, simt::Queue& queue) {
    if (slot.is_current) return;
    download();
    copy(queue, host_hazards_, slot.hazards,
         [&] { queue.upload(slot.data, host_.data(), host_.size()); });
    slot.is_current = true;
  }

  void download() {
    for (const auto& slot : slots_) write_back(*slot);
    if (!host_is_current_) throw simt::Error("a mirror's data was lost in a failed write-back");
  }

  void write_back(Slot& slot) override {
    if (host_is_current_ || !slot.is_current) return;
    simt::Queue& queue = slot.store->downloads_;
    copy(queue, slot.hazards, host_hazards_,
         [&] { queue.download(host_.data(), slot.data, host_.size()); });
    host_is_current_ = true;
  }

  template <class Transfer>
  static void copy(simt::Queue& queue, Hazards& source, Hazards& target, const Transfer& transfer) {
    source.order(queue, Access::read);
    target.order(queue, Access::write);
    transfer();
    const Use use(queue);
    source.add(use, Access::read);
    target.add(use, Access::write);
  }

  void vacate(Slot& slot) noexcept override {
    slots_.erase(find(*slot.store));
    slot.tenant = nullptr;
    slot.is_current = false;
  }

  void give_back(SlotRef slot) noexcept {
    vacate(*slot);
    slot->store->give_back(slot);
  }

  std::span<std::byte> host_;
  Hazards host_hazards_;
  bool host_is_current_ = true;
  std::vector<SlotRef> slots_;  ///< At most one in each store.
  bool last_lease_writes_ = false;
};

}  // namespace gpumalloc::staging
