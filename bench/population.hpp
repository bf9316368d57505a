#pragma once

#include <cstddef>
#include <cstdint>

#include "bench/member_sizes.hpp"
#include "bench/mode.hpp"
#include "simt/bits.hpp"
#include "simt/device.hpp"
#include "simt/thread.hpp"

namespace gpumalloc::bench {

/// Which threads of a launch make requests, and how large. A default one has nobody in it.
class Population {
 public:
  Population() = default;

  Population(std::uint64_t threads, simt::Extent block, unsigned lanes, SizeRange sizes,
             std::uint64_t seed)
      : threads_(static_cast<std::uint32_t>(threads)),
        block_size_(static_cast<std::uint32_t>(block.count())),
        lanes_(lanes),
        members_per_block_(members_among(block_size_)),
        sizes_(sizes, seed) {}

  /// The same threads, whose sizes stand in device memory, one for each member.
  [[nodiscard]] Population with_sizes(const std::size_t* list) const {
    Population listed = *this;
    listed.sizes_ = MemberSizes(list);
    return listed;
  }

  /// The threads that take part.
  [[nodiscard]] std::uint32_t members() const {
    return threads_ / block_size_ * members_per_block_ + members_among(threads_ % block_size_);
  }

  /// The most members that share one request.
  [[nodiscard]] std::uint32_t group_size(Grouping grouping) const {
    const std::uint32_t in_block = simt::min(members_per_block_, members());
    if (grouping == Grouping::thread) return 1;
    return grouping == Grouping::warp ? simt::min(lanes_, in_block) : in_block;
  }

  [[nodiscard]] std::uint32_t requesters(Grouping grouping) const {
    return requester_of(members() - 1, grouping) + 1;
  }

  [[nodiscard]] std::uint32_t requester_of(std::uint32_t member, Grouping grouping) const {
    if (grouping == Grouping::thread) return member;
    const std::uint32_t block = member / members_per_block_;
    if (grouping == Grouping::block) return block;
    return block * simt::divide_up(block_size_, simt::warp_size) +
           member % members_per_block_ / lanes_;
  }

  /// For kernels alone, once the sizes are listed.
  [[nodiscard]] SIMT_FN std::size_t size_of(std::uint32_t member) const {
    return sizes_.of(member);
  }

  // The rest is about the calling thread.

  /// The same population, for a block that stands in for the one with this number.
  [[nodiscard]] SIMT_FN Population seen_from(std::uint32_t block) const {
    Population seen = *this;
    seen.block_offset_ = block - simt::block_in_row();
    return seen;
  }

  [[nodiscard]] SIMT_FN bool takes_part() const {
    const bool launched = block() * block_size_ + simt::thread_in_block() < threads_;
    const bool lane_is_used = simt::lane() < lanes_;
    return launched && lane_is_used;
  }

  /// Members are numbered from 0 without gaps.
  [[nodiscard]] SIMT_FN std::uint32_t member() const {
    return block() * members_per_block_ + simt::warp_in_block() * lanes_ + simt::lane();
  }

  /// Zero for a thread that takes no part.
  [[nodiscard]] SIMT_FN std::size_t size() const { return takes_part() ? size_of(member()) : 0; }

  template <Grouping grouping>
  [[nodiscard]] SIMT_FN std::uint32_t requester() const {
    if (grouping == Grouping::thread) return member();
    if (grouping == Grouping::block) return block();
    return block() * simt::warps_per_block() + simt::warp_in_block();
  }

 private:
  [[nodiscard]] SIMT_FN std::uint32_t block() const { return simt::block_in_row() + block_offset_; }

  [[nodiscard]] std::uint32_t members_among(std::uint32_t first_threads) const {
    return first_threads / simt::warp_size * lanes_ +
           simt::min(first_threads % simt::warp_size, lanes_);
  }

  std::uint32_t threads_ = 0;
  std::uint32_t block_size_ = 1;
  std::uint32_t lanes_ = simt::warp_size;
  std::uint32_t members_per_block_ = 1;
  std::uint32_t block_offset_ = 0;
  MemberSizes sizes_;
};

}  // namespace gpumalloc::bench
