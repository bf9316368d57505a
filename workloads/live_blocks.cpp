#include "workloads/live_blocks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "workloads/alloc_free/kernels.hpp"

namespace gpumalloc::workloads {

std::vector<bench::Option> filling_options(std::string_view size, std::vector<bench::Option> own) {
  auto options = bench::with_defaults(
      bench::request_options(),
      {{"size", size, size}, {"threads", "1024", "64"}, {"heap", "64M", "8M"}});
  options.insert(options.end(), own.begin(), own.end());
  return bench::with_placement(std::move(options), /*fusable=*/false);
}

LiveBlocks::LiveBlocks(bench::Trial& trial)
    : trial_(trial),
      requesters_(trial.population().members()),
      row_starts_(trial.memory(), members()),
      row_sizes_(trial.memory(), members()) {
  for (std::uint32_t member = 0; member < members(); ++member) {
    requesters_[member] = trial.population().requester_of(member, trial.grouping());
  }
  trial.load<AllocFree::Alloc, AllocFree::Free>();
}

double LiveBlocks::utilization() const {
  return static_cast<double>(bytes_) / static_cast<double>(trial_.guarded_heap().budget());
}

void LiveBlocks::require_an_end(const bench::Sizes& sizes, std::uint64_t limit) const {
  if (sizes.range().largest == 0) throw bench::Unsupported("requests of 0 B cannot fill a heap");
  const auto bytes =
      static_cast<double>(std::min<std::uint64_t>(limit, trial_.guarded_heap().budget()));
  if (bytes / std::max<double>(sizes.mean(), granule_bytes) > most_blocks) {
    throw bench::Unsupported(fmt::format(
        "the heap may hold over {} such blocks, the most that are listed; give a smaller --heap",
        most_blocks));
  }
}

void LiveBlocks::start_row() {
  starts_.resize(simt::round_up(starts_.size(), members()));
  sizes_.resize(starts_.size());
}

bool LiveBlocks::grow(const std::string& phase, const bench::Sizes& sizes, std::uint64_t limit) {
  require_an_end(sizes, limit);
  std::vector<std::size_t> wanted;
  do {
    wanted.clear();
    for (std::uint64_t total = bytes_; wanted.size() < members();) {
      const std::size_t size = draw(sizes);
      total += size;
      if (total > limit) break;
      wanted.push_back(size);
    }
    start_row();
    if (!take_row(phase, starts_.size(), wanted)) return false;
    if (utilization() > 2) {
      check();
      throw bench::Unsupported("it grants over twice its heap, so it cannot be filled");
    }
  } while (wanted.size() == members());
  return true;
}

bool LiveBlocks::replace(const std::string& phase, const bench::Sizes& sizes,
                         const std::function<bool()>& chosen) {
  std::vector<std::uint8_t> doomed(starts_.size());
  for (std::size_t place = 0; place < doomed.size(); ++place) {
    const std::size_t member = place % members();
    const bool follows = member > 0 && requesters_[member] == requesters_[member - 1];
    doomed[place] = follows ? doomed[place - 1] : static_cast<std::uint8_t>(chosen());
  }
  const auto row_at = [&](std::size_t first) {
    return std::span(doomed).subspan(first, std::min(members(), doomed.size() - first));
  };
  for (std::size_t first = 0; first < doomed.size(); first += members()) {
    free_row(phase, first, row_at(first));
  }
  bool granted = true;
  for (std::size_t first = 0; first < doomed.size(); first += members()) {
    std::vector<std::size_t> wanted;
    for (const std::uint8_t is_new : row_at(first)) wanted.push_back(is_new != 0 ? draw(sizes) : 0);
    granted = take_row(phase, first, wanted) && granted;
  }
  return granted;
}

bool LiveBlocks::add(const std::string& phase, std::size_t size) {
  const std::size_t places = starts_.size();
  start_row();
  if (take_row(phase, starts_.size(), {&size, 1})) return true;
  starts_.resize(places);
  sizes_.resize(places);
  return false;
}

void LiveBlocks::clear() {
  const std::vector<std::uint8_t> all(members(), 1);
  for (std::size_t first = 0; first < starts_.size(); first += members()) {
    free_row("free all", first, std::span(all).first(std::min(members(), starts_.size() - first)));
  }
  starts_.clear();
  sizes_.clear();
  stamped_.clear();
  draws_ = 0;
}

bool LiveBlocks::take_row(const std::string& phase, std::size_t first,
                          std::span<const std::size_t> wanted) {
  starts_.resize(std::max(starts_.size(), first + wanted.size()));
  sizes_.resize(starts_.size());
  if (std::ranges::all_of(wanted, std::logical_not{})) return true;

  if (wanted.size() < members()) row_sizes_.zero();
  row_sizes_.upload(wanted);
  trial_.launch<AllocFree::Alloc>(phase, {row_starts_.data(), trial_.checker().findings()},
                                  row_sizes_.data());
  const std::vector<void*> granted = row_starts_.download();

  bool all_granted = true;
  std::optional<std::uint32_t> last_requester;
  for (std::size_t member = 0; member < wanted.size(); ++member) {
    if (wanted[member] == 0) continue;
    requests_ += std::exchange(last_requester, requesters_[member]) != requesters_[member] ? 1 : 0;
    starts_[first + member] = granted[member];
    sizes_[first + member] = granted[member] != nullptr ? wanted[member] : 0;
    bytes_ += sizes_[first + member];
    all_granted = all_granted && granted[member] != nullptr;
  }
  return all_granted;
}

void LiveBlocks::free_row(const std::string& phase, std::size_t first,
                          std::span<const std::uint8_t> doomed) {
  std::vector<void*> row(members());
  for (std::size_t member = 0; member < doomed.size(); ++member) {
    if (doomed[member] == 0) continue;
    const std::size_t place = first + member;
    row[member] = std::exchange(starts_[place], nullptr);
    bytes_ -= std::exchange(sizes_[place], 0);
    if (place < stamped_.size()) stamped_[place] = nullptr;
  }
  if (std::ranges::all_of(row, std::logical_not{})) return;
  row_starts_.upload(row);
  trial_.launch<AllocFree::Free>(phase, {row_starts_.data(), trial_.checker().findings()});
}

void LiveBlocks::recheck() {
  if (stamped_.empty()) return;
  trial_.checker().recheck(
      bench::UploadedBlocks(trial_.memory(), stamped_, sizes().first(stamped_.size())).list());
}

void LiveBlocks::check() {
  recheck();
  trial_.guarded_heap().memory().check_guards();
  if (starts_.empty()) return;
  trial_.checker().stamp(bench::UploadedBlocks(trial_.memory(), starts_, sizes_).list());
  stamped_ = starts_;
}

void LiveBlocks::end_round() {
  trial_.rounds().note_progress();
  trial_.collect();
  std::uint64_t& most = trial_.rounds().measurement().requests;
  most = std::max(most, std::exchange(requests_, 0));
}

}  // namespace gpumalloc::workloads
