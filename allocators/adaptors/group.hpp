#pragma once

#include <cstddef>
#include <cstdint>

#include "allocators/adaptors/per_thread.hpp"
#include "simt/atomic.hpp"
#include "simt/bits.hpp"
#include "simt/thread.hpp"
#include "simt/warp.hpp"

namespace gpumalloc {
namespace detail {

/// One request for a whole group: its first thread asks its own heap for the sum of the members'
/// sizes, and each takes a slice. Every thread of the group makes every call, with size 0 or a null
/// pointer if it has no slice. Nothing lies between the slices, so each `free` must bring back all
/// of one request's, from any members. A breach would go unnoticed, so only the benchmark's own
/// kernels, whose blocks are checked, use this directly.
template <Handle H, class Group>
class PackedGroup {
 public:
  struct Shared {
    typename PerThread<H>::Shared handle;
    typename Group::Shared group;
  };

  struct Request {
    typename PerThread<H>::Request whole;
    std::uint64_t offset = 0;
    bool wants_slice = false;
    bool failed = false;  ///< Set by `get`: this thread called the allocator, and got null.
  };

  SIMT_FN PackedGroup(const H& handle, Shared& shared, std::uint64_t requester)
      : leader_(handle, shared.handle, requester), group_(shared.group) {}

  SIMT_FN Request post(std::size_t size) {
    const auto sums = group_.sums(simt::round_up(simt::min(size, impossible), granule_bytes));
    const auto whole = leader_.post(group_.leads() ? sums.total : 0);
    return {whole, sums.before, size != 0};
  }

  SIMT_FN void* get(Request& request) {
    auto* base = static_cast<std::byte*>(group_.lowest(leader_.get(request.whole)));
    request.failed = request.whole.failed;
    return base != nullptr && request.wants_slice ? base + request.offset : nullptr;
  }

  SIMT_FN void* malloc(std::size_t size) {
    Request request = post(size);
    return get(request);
  }

  SIMT_FN void free(void* slice) {
    // The lowest slice starts the block. Finding it is also the barrier that every member has
    // finished with the memory.
    void* base = group_.lowest(slice);
    leader_.free(group_.leads() ? base : nullptr);
  }

  SIMT_FN void checkpoint() { leader_.checkpoint(); }
  SIMT_FN void leave() { leader_.leave(); }

 protected:
  /// No heap is this large, and 1,024 such sizes do not overflow their sum.
  static constexpr std::size_t impossible = std::size_t{1} << 52;

  [[nodiscard]] SIMT_FN const Group& group() const { return group_; }

 private:
  PerThread<H> leader_;
  Group group_;
};

}  // namespace detail

/// The same with a header before each slice, so that slices may be freed in any order, in any
/// number of calls, and beside those of other requests. A block goes back with its last slice.
template <Handle H, class Group>
class PerGroup : detail::PackedGroup<H, Group> {
  using Packed = detail::PackedGroup<H, Group>;

 public:
  using Packed::checkpoint;
  using Packed::leave;
  using typename Packed::Request;
  using typename Packed::Shared;

  SIMT_FN PerGroup(const H& handle, Shared& shared, std::uint64_t requester)
      : Packed(handle, shared, requester) {}

  SIMT_FN Request post(std::size_t size) {
    return Packed::post(size != 0 ? simt::min(size, +Packed::impossible) + sizeof(Header) : 0);
  }

  SIMT_FN void* get(Request& request) {
    auto* header = static_cast<Header*>(Packed::get(request));
    const std::uint64_t slices = count(header != nullptr);
    if (header != nullptr) *header = {request.offset, slices};
    // The members may hand their slices to one another with no barrier of their own.
    this->group().sync();
    return header != nullptr ? header + 1 : nullptr;
  }

  SIMT_FN void* malloc(std::size_t size) {
    Request request = post(size);
    return get(request);
  }

  SIMT_FN void free(void* slice) {
    Header* own = slice != nullptr ? static_cast<Header*>(slice) - 1 : nullptr;
    if (own != nullptr) own -= simt::load(&own->offset) / sizeof(Header);
    // A turn for each request that the members hold slices of.
    while (auto* first = static_cast<Header*>(this->group().lowest(own))) {
      const std::uint64_t slices = count(own == first);
      if (own == first) own = nullptr;
      // Both orders: every group that held slices has finished with them before the block is freed.
      const bool is_last =
          Group::leads() && simt::fetch_sub<simt::acq_rel>(&first->live_slices, slices) == slices;
      Packed::free(is_last ? first : nullptr);
    }
  }

 private:
  struct Header {
    std::uint64_t offset;       ///< From the block's start.
    std::uint64_t live_slices;  ///< Kept up in the first header alone.
  };
  static_assert(sizeof(Header) == granule_bytes);

  [[nodiscard]] SIMT_FN std::uint64_t count(bool vote) const {
    return this->group().sums(vote ? 1 : 0).total;
  }
};

/// Uses no block barrier, so some warps of a block may call while others do not.
class WarpGroup {
 public:
  struct Shared {};

  SIMT_FN explicit WarpGroup(Shared& /*shared*/) {}

  [[nodiscard]] SIMT_FN static bool leads() { return simt::lane() == 0; }
  [[nodiscard]] SIMT_FN simt::Lanes::Sums sums(std::uint64_t value) const {
    return lanes_.sums(value);
  }

  SIMT_FN void sync() const { lanes_.sync(); }

  /// Of the pointers that are not null. Orders memory among the members.
  SIMT_FN void* lowest(void* pointer) const {
    sync();
    // Less one, which puts null last. In the lanes' own order, this takes one turn.
    const std::uintptr_t own = reinterpret_cast<std::uintptr_t>(pointer) - 1;
    std::uintptr_t least = ~std::uintptr_t{0};
    for (std::uint32_t lower = 0; (lower = lanes_.ballot(own < least)) != 0;) {
      least = lanes_.shuffle(own, simt::lowest_bit(lower));
    }
    return reinterpret_cast<void*>(least + 1);
  }

 private:
  simt::Lanes lanes_ = simt::Lanes::whole_warp();
};

class BlockGroup {
 public:
  struct Shared {
    std::uint64_t by_warp[simt::largest_block / simt::warp_size];
  };

  SIMT_FN explicit BlockGroup(Shared& shared) : by_warp_(shared.by_warp) {}

  [[nodiscard]] SIMT_FN static bool leads() { return simt::thread_in_block() == 0; }

  [[nodiscard]] SIMT_FN simt::Lanes::Sums sums(std::uint64_t value) const {
    const auto in_warp = simt::Lanes::whole_warp().sums(value);
    simt::Lanes::Sums in_block{in_warp.before, 0};
    share(in_warp.total, [&](unsigned warp, std::uint64_t total) {
      if (warp < simt::warp_in_block()) in_block.before += total;
      in_block.total += total;
    });
    return in_block;
  }

  SIMT_FN static void sync() { simt::sync_block(); }

  /// Of the pointers that are not null. Orders memory among the members.
  SIMT_FN void* lowest(void* pointer) const {
    WarpGroup::Shared none;
    const auto in_warp = reinterpret_cast<std::uintptr_t>(WarpGroup(none).lowest(pointer));
    std::uint64_t least = ~std::uint64_t{0};
    share(in_warp - 1,
          [&](unsigned /*warp*/, std::uint64_t other) { least = simt::min(least, other); });
    return reinterpret_cast<void*>(least + 1);
  }

 private:
  /// Shows every thread each warp's value, in order.
  template <class Visit>
  SIMT_FN void share(std::uint64_t value, Visit visit) const {
    if (simt::lane() == 0) by_warp_[simt::warp_in_block()] = value;
    simt::sync_block();
    for (unsigned warp = 0; warp < simt::warps_per_block(); ++warp) visit(warp, by_warp_[warp]);
    // Nobody may start the next exchange while another still reads this one.
    simt::sync_block();
  }

  std::uint64_t* by_warp_;
};

template <Handle H>
using PerWarp = PerGroup<H, WarpGroup>;

template <Handle H>
using PerBlock = PerGroup<H, BlockGroup>;

}  // namespace gpumalloc
