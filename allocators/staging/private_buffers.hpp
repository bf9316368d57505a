#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>

#include "allocators/staging/store.hpp"
#include "simt/memory.hpp"

namespace gpumalloc::staging {

/// Gives each mirror a buffer of its own, which it keeps until it is released or destroyed.
class PrivateBuffers final : public Store {
 public:
  PrivateBuffers(simt::Memory& memory, simt::Queue& downloads)
      : Store(downloads), memory_(memory) {}

  ~PrivateBuffers() override {
    close();
    for (const Slot& slot : slots()) memory_.release(slot.data);
  }

 private:
  SlotRef take(std::size_t bytes) override {
    slots().push_back({.store = this, .data = memory_.allocate(std::max<std::size_t>(bytes, 1))});
    return std::prev(slots().end());
  }

  void give_back(SlotRef slot) noexcept override {
    simt::quietly([&] { slot->hazards.synchronize(Access::write); });
    memory_.release(slot->data);
    slots().erase(slot);
  }

  simt::Memory& memory_;
};

}  // namespace gpumalloc::staging
