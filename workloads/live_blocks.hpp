#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "allocators/info.hpp"
#include "bench/trial.hpp"

namespace gpumalloc::workloads {

/// The options of a workload that fills its heap, with defaults that the slowest backend finishes.
std::vector<bench::Option> filling_options(std::string_view size, std::vector<bench::Option> own);

/// The blocks that a workload keeps over many untimed launches, listed on the host. Each launch
/// serves one row of the list, with a place for every member, so a group's slices stay together.
class LiveBlocks {
 public:
  static constexpr std::uint64_t most_blocks = std::uint64_t{1} << 28;

  explicit LiveBlocks(bench::Trial& trial);

  /// Null where a place is vacant.
  [[nodiscard]] std::span<void* const> starts() const { return starts_; }
  [[nodiscard]] std::span<const std::size_t> sizes() const { return sizes_; }
  /// As they were requested.
  [[nodiscard]] std::uint64_t bytes() const { return bytes_; }
  [[nodiscard]] double utilization() const;

  /// Adds blocks until the next would bring the total above `limit`, or a launch meets a null.
  /// Returns whether it met none. Throws Unsupported where that could never end.
  bool grow(const std::string& phase, const bench::Sizes& sizes, std::uint64_t limit = unlimited);

  /// Frees the blocks of each request for which `chosen` says so, then asks for new sizes in their
  /// places. Returns whether it met no null.
  bool replace(const std::string& phase, const bench::Sizes& sizes,
               const std::function<bool()>& chosen);

  /// One more block, asked for alone. Returns whether it was granted.
  bool add(const std::string& phase, std::size_t size);

  /// Frees every block. The sizes drawn afterwards are the same as the first time.
  void clear();

  /// Checks that no block has changed since the last check, then checks them all together.
  void check();
  /// Only the first half of that.
  void recheck();

  /// Makes all requests since the last call count as one round's.
  void end_round();

 private:
  [[nodiscard]] std::size_t members() const { return requesters_.size(); }
  void start_row();
  std::size_t draw(const bench::Sizes& sizes) { return sizes.at(draws_++); }
  void require_an_end(const bench::Sizes& sizes, std::uint64_t limit) const;
  /// These two take a value for each place from `first` on, and pass over the zeros.
  bool take_row(const std::string& phase, std::size_t first, std::span<const std::size_t> wanted);
  void free_row(const std::string& phase, std::size_t first, std::span<const std::uint8_t> doomed);

  bench::Trial& trial_;
  std::vector<std::uint32_t> requesters_;  ///< By member.
  simt::Buffer<void*> row_starts_;
  simt::Buffer<std::size_t> row_sizes_;
  std::vector<void*> starts_;
  std::vector<std::size_t> sizes_;
  std::vector<void*> stamped_;  ///< Those that have been held since the last check.
  std::uint64_t bytes_ = 0;
  std::uint64_t requests_ = 0;
  std::uint32_t draws_ = 0;
};

}  // namespace gpumalloc::workloads
