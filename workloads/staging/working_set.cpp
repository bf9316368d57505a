#include "workloads/staging/working_set.hpp"

#include <fmt/format.h>

#include <random>
#include <utility>

#include "bench/checker.hpp"
#include "simt/bits.hpp"

namespace gpumalloc::workloads::tiles {

std::vector<Visit> plan_visits(std::uint32_t tiles, std::uint32_t passes, std::string_view order,
                               std::uint64_t seed) {
  std::mt19937_64 random(seed);
  const auto word = [&] { return static_cast<Word>(random()); };
  std::vector<Visit> visits;
  for (std::uint32_t index = 0; index < tiles * passes; ++index) {
    visits.push_back({order == "clustered" ? index / passes : index % tiles, {word() | 1, word()}});
    // Not std::shuffle, whose order differs between standard libraries.
    if (order == "random") std::swap(visits.back(), visits[random() % visits.size()]);
  }
  return visits;
}

WorkingSet::WorkingSet(simt::Memory& host, std::uint32_t tiles, std::size_t tile_words)
    : tile_words_(tile_words), words_(host, tiles * tile_words), changes_(tiles) {
  for (std::size_t number = 0; number < size(); ++number) {
    const std::span<Word> words = tile(number);
    for (std::size_t word = 0; word < words.size(); ++word) words[word] = original(number, word);
  }
}

Word WorkingSet::original(std::size_t tile, std::size_t word) const {
  return simt::scramble(static_cast<Word>(tile * tile_words_ + word + 1));
}

void WorkingSet::check(std::span<const Visit> visits) {
  for (const Visit& visit : visits) changes_[visit.tile] = changes_[visit.tile].then(visit.change);
  for (std::size_t number = 0; number < size(); ++number) {
    const std::span<const Word> words = tile(number);
    for (std::size_t word = 0; word < words.size(); ++word) {
      const Word expected = changes_[number].of(original(number, word));
      if (words[word] == expected) continue;
      throw bench::CheckFailed(fmt::format("tile {} came back with {:#x} at byte {}, not {:#x}",
                                           number, words[word], word * sizeof(Word), expected));
    }
  }
}

}  // namespace gpumalloc::workloads::tiles
