// Seeded random programs of writes, fetches and evictions, against plain arrays.
#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <random>
#include <thread>

#include "tests/staging/site.hpp"
#include "tests/support/fixtures.hpp"

namespace gpumalloc::testing {
namespace {

constexpr std::size_t steps = 300;

class Program {
 public:
  Program(simt::Device& device, std::deque<Site>& sites, unsigned seed)
      : sites_(sites), random_(seed), snapshots_(device.mapped_memory(), steps * tile_words) {
    for (Words& plain : plain_) {
      plain.resize(tile_words);
      tiles_.emplace_back(device.mapped_memory(), tile_words);
    }
  }

  void run() {
    for (std::size_t step = 0; step < steps; ++step) take_step();
    for (std::size_t number = 0; number < plain_.size(); ++number) {
      EXPECT_EQ(copy_of(tiles_[number].read()), plain_.at(number));
    }
    for (const Site& site : sites_) {
      site.uploads->synchronize();
      site.work->synchronize();
    }
    EXPECT_EQ(copy_of({snapshots_.data(), expected_.size()}), expected_);
  }

 private:
  Word draw() { return static_cast<Word>(random_()); }

  void take_step() {
    const std::size_t number = draw() % plain_.size();
    Tile& tile = tiles_[number];
    Words& plain = plain_.at(number);
    const Site& site = sites_[draw() % sites_.size()];
    simt::Queue& queue = draw() % 2 == 0 ? *site.work : *site.uploads;
    switch (draw() % 12) {
      case 0:
        EXPECT_EQ(copy_of(tile.read()), plain);
        break;
      case 1:
        tile.write()[number] = plain[number] = draw();
        break;
      case 2:
        std::ranges::generate(plain, [this] { return draw(); });
        std::ranges::copy(plain, tile.overwrite().begin());
        break;
      case 3:
        tile.prefetch(*site.store, queue);
        break;
      case 4:
        tile.prefetch_to_host();
        break;
      case 5:
        tile.release(*site.store);
        break;
      case 6:
        change(tile.overwrite(*site.store, queue), queue, plain, {0, draw()});
        break;
      case 7:
      case 8:
        change(tile.write(*site.store, queue), queue, plain, {draw() | 1, draw()});
        break;
      default:
        // Compared only at the end, so that it stays in the queue while later steps could race it.
        queue.download(snapshots_.data() + expected_.size(), tile.read(*site.store, queue).data(),
                       tile_bytes);
        expected_.insert(expected_.end(), plain.begin(), plain.end());
    }
  }

  static void change(const staging::Lease<Word>& lease, simt::Queue& queue, Words& plain,
                     Change change) {
    Site::apply(lease, change, queue);
    for (Word& word : plain) word = change.of(word);
  }

  std::deque<Site>& sites_;
  std::mt19937 random_;
  simt::Buffer<Word> snapshots_;
  Words expected_;
  std::array<Words, 6> plain_;
  std::deque<Tile> tiles_;
};

class Programs : public OnEachExecutor {};

TEST_P(Programs, MatchPlainArrays) {
  for (unsigned seed = 1; seed <= 60 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    std::deque<Site> sites;
    sites.emplace_back(device(), 1 + seed % 4);
    if (seed % 3 >= 1) sites.emplace_back(device(), 2);
    if (seed % 3 == 2) sites.emplace_back(device(), 0);
    Program(device(), sites, seed).run();
  }
}

TEST_P(Programs, ThreadsShareCachesAndEvictEachOther) {
  constexpr unsigned threads = 3;
  std::deque<Site> sites;
  sites.emplace_back(device(), threads);
  sites.emplace_back(device(), threads + 1);
  std::deque<Program> programs;
  for (unsigned seed = 1; seed <= threads; ++seed) programs.emplace_back(device(), sites, seed);
  std::deque<std::jthread> running;
  for (Program& program : programs) running.emplace_back([&program] { program.run(); });
}

INSTANTIATE_ON_EACH_EXECUTOR(Programs);

}  // namespace
}  // namespace gpumalloc::testing
