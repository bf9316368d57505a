#pragma once

#include <cstddef>
#include <cstdint>

#include "allocators/adaptors/per_thread.hpp"
#include "simt/bits.hpp"
#include "simt/thread.hpp"
#include "simt/warp.hpp"

namespace gpumalloc {

/// One request for a whole group: its first thread asks for the sum of the members' sizes, and
/// each takes a slice. Every thread of the group makes every call, with size 0 or a null pointer if
/// it wants no part. The slices of one request are freed together.
template <Handle H, class Group>
class PerGroup {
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

  SIMT_FN PerGroup(const H& handle, Shared& shared, std::uint64_t requester)
      : leader_(handle, shared.handle, requester), group_(shared.group) {}

  SIMT_FN Request post(std::size_t size) {
    // No heap is this large, and 1,024 such sizes do not overflow their sum.
    constexpr std::size_t impossible = std::size_t{1} << 52;
    const auto sums = group_.sums(simt::round_up(simt::min(size, impossible), granule_bytes));
    const auto whole = leader_.post(group_.leads() ? sums.total : 0);
    return {whole, sums.before, size != 0};
  }

  SIMT_FN void* get(Request& request) {
    auto* base = static_cast<std::byte*>(group_.first_non_null(leader_.get(request.whole)));
    request.failed = request.whole.failed;
    return base != nullptr && request.wants_slice ? base + request.offset : nullptr;
  }

  SIMT_FN void* malloc(std::size_t size) {
    Request request = post(size);
    return get(request);
  }

  SIMT_FN void free(void* slice) {
    // The first slice starts the block. Finding it is also the barrier that every member has
    // finished with the memory.
    void* base = group_.first_non_null(slice);
    leader_.free(group_.leads() ? base : nullptr);
  }

  SIMT_FN void checkpoint() { leader_.checkpoint(); }
  SIMT_FN void leave() { leader_.leave(); }

 private:
  PerThread<H> leader_;
  Group group_;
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

  /// Orders memory among the members.
  SIMT_FN void* first_non_null(void* pointer) const {
    lanes_.sync();
    const std::uint32_t holders = lanes_.ballot(pointer != nullptr);
    return holders == 0 ? nullptr : lanes_.shuffle(pointer, simt::lowest_bit(holders));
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

  /// Orders memory among the members.
  SIMT_FN void* first_non_null(void* pointer) const {
    WarpGroup::Shared none;
    const auto in_warp = reinterpret_cast<std::uintptr_t>(WarpGroup(none).first_non_null(pointer));
    std::uintptr_t first = 0;
    share(in_warp, [&](unsigned /*warp*/, std::uint64_t address) {
      if (first == 0) first = address;
    });
    return reinterpret_cast<void*>(first);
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
