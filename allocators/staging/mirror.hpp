#pragma once

#include <algorithm>
#include <cstddef>
#include <limits>
#include <optional>
#include <span>
#include <stdexcept>
#include <type_traits>

#include "allocators/staging/coherence.hpp"
#include "allocators/staging/lease.hpp"
#include "simt/memory.hpp"

namespace gpumalloc::staging {

/// An array with a copy on the host and in any number of stores. It knows which are current, and
/// copies only to one that is not. `write` leaves every other copy stale; `overwrite` does too, and
/// fetches nothing, so the caller must set every element.
template <class T>
class Mirror {
  static_assert(std::is_trivially_copyable_v<T> && !std::is_const_v<T>);

 public:
  /// Zeros, in memory from `host`, which should be pinned.
  Mirror(simt::Memory& host, std::size_t count)
      : owned_(zeros(host, count)), host_(owned_->data(), count) {}

  /// The caller's own array, which is brought up to date when the mirror is destroyed.
  explicit Mirror(std::span<T> host) : host_(host) {}

  Mirror(const Mirror&) = delete;
  Mirror& operator=(const Mirror&) = delete;

  ~Mirror() {
    if (!owned_) simt::quietly([this] { prefetch_to_host(); });
  }

  [[nodiscard]] std::size_t size() const { return host_.size(); }
  [[nodiscard]] bool is_current_on_host() const { return coherence_.is_current_on_host(); }
  [[nodiscard]] bool is_current_in(const Store& store) const {
    return coherence_.is_current_in(store);
  }

  // On the host. These wait, and the span is good until the mirror is next used with a store.

  std::span<const T> read() { return on_host(Intent::read); }
  std::span<T> write() { return on_host(Intent::write); }
  std::span<T> overwrite() { return on_host(Intent::overwrite); }

  // On a device. These make `queue` wait, and not the host.

  Lease<const T> read(Store& store, simt::Queue& queue) {
    return {coherence_.open_in(store, queue, Intent::read), queue, size()};
  }

  Lease<T> write(Store& store, simt::Queue& queue) {
    return {coherence_.open_in(store, queue, Intent::write), queue, size()};
  }

  Lease<T> overwrite(Store& store, simt::Queue& queue) {
    return {coherence_.open_in(store, queue, Intent::overwrite), queue, size()};
  }

  /// Starts the copy that a later use would need, in a queue that need not be that use's.
  void prefetch(Store& store, simt::Queue& queue) { coherence_.prefetch(store, queue); }
  void prefetch_to_host() { coherence_.prefetch_to_host(); }

  /// Gives up its memory in `store`, after writing back any change.
  void release(Store& store) { coherence_.release(store); }

 private:
  static simt::Buffer<T> zeros(simt::Memory& host, std::size_t count) {
    if (count > std::numeric_limits<std::size_t>::max() / sizeof(T)) {
      throw std::length_error("a mirror's elements add up to more than can be addressed");
    }
    simt::Buffer<T> buffer(host, std::max<std::size_t>(count, 1));
    buffer.zero();
    return buffer;
  }

  std::span<T> on_host(Intent intent) {
    coherence_.open_on_host(intent);
    return host_;
  }

  std::optional<simt::Buffer<T>> owned_;
  std::span<T> host_;
  Coherence coherence_{std::as_writable_bytes(host_)};
};

}  // namespace gpumalloc::staging
