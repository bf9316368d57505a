// The mirror and its stores, with a test for each defect of HMLP's cache.
#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <limits>
#include <stdexcept>

#include "tests/staging/site.hpp"
#include "tests/support/fixtures.hpp"

namespace gpumalloc::testing {
namespace {

constexpr Change add_100{1, 100};
constexpr std::size_t private_buffers = 0;

Words all(Word value) {
  Words words(tile_words, value);
  return words;
}

class Mirrors : public OnEachExecutor {
 protected:
  /// Every word of a tile is its number plus one.
  std::deque<Tile> make_tiles(Word count) {
    std::deque<Tile> tiles;
    for (Word value = 1; value <= count; ++value) {
      std::ranges::fill(tiles.emplace_back(device().mapped_memory(), tile_words).write(), value);
    }
    return tiles;
  }
};

TEST_P(Mirrors, CopiesOnlyWhenItMust) {
  const Site site(device(), private_buffers);
  Tile tile(device().mapped_memory(), tile_words);
  site.prefetch(tile);
  site.prefetch(tile);
  EXPECT_EQ(site.look(tile), all(0));
  EXPECT_EQ(copy_of(tile.read()), all(0));
  site.change(tile, add_100);
  site.change(tile, add_100);
  EXPECT_EQ(site.tiles_up(), 1);
  EXPECT_EQ(site.tiles_down(), 0);
  EXPECT_FALSE(tile.is_current_on_host());

  tile.prefetch_to_host();
  EXPECT_EQ(site.tiles_down(), 1);
  EXPECT_EQ(copy_of(tile.read()), all(200));
  EXPECT_EQ(site.look(tile), all(200));
  EXPECT_EQ(site.tiles_up(), 1);
  EXPECT_EQ(site.tiles_down(), 1);
}

TEST_P(Mirrors, OverwritingFetchesNothing) {
  const Site site(device(), 1);
  Tile tile(device().mapped_memory(), tile_words);
  Site::apply(tile.overwrite(*site.store, *site.work), {0, 5}, *site.work);
  EXPECT_EQ(site.look(tile), all(5));
  std::ranges::fill(tile.overwrite(), 6);
  EXPECT_EQ(site.tiles_up() + site.tiles_down(), 0);
  EXPECT_EQ(site.look(tile), all(6));
}

TEST_P(Mirrors, TheOldestLineGoesFirstWhateverTheHits) {
  const Site site(device(), 3);
  auto tiles = make_tiles(5);
  for (const int number : {0, 1, 2, 0, 0, 3}) site.prefetch(tiles[number]);
  EXPECT_FALSE(tiles[0].is_current_in(*site.store));
  EXPECT_TRUE(tiles[1].is_current_in(*site.store));
  EXPECT_EQ(site.tiles_up(), 4);
  EXPECT_EQ(site.tiles_down(), 0);

  // But a vacant line goes before any.
  tiles[3].release(*site.store);
  site.prefetch(tiles[4]);
  EXPECT_TRUE(tiles[1].is_current_in(*site.store));
}

TEST_P(Mirrors, AChangedLineIsWrittenBackWhenSixteenOthersEvictIt) {
  const Site site(device(), staging::CacheConfig{}.lines);
  auto tiles = make_tiles(17);
  site.change(tiles[0], add_100);
  for (int other = 1; other <= 16; ++other) {
    EXPECT_EQ(site.tiles_down(), 0);
    site.prefetch(tiles[other]);
  }
  EXPECT_EQ(site.tiles_down(), 1);
  EXPECT_EQ(site.look(tiles[16]), all(17));
  EXPECT_EQ(copy_of(tiles[0].read()), all(101));
}

TEST_P(Mirrors, AnEvictedMirrorDoesNotSeeTheNewOwnersData) {
  const Site site(device(), 1);
  auto tiles = make_tiles(2);
  EXPECT_EQ(site.look(tiles[0]), all(1));
  EXPECT_EQ(site.look(tiles[1]), all(2));
  EXPECT_FALSE(tiles[0].is_current_in(*site.store));
  EXPECT_EQ(site.look(tiles[0]), all(1));
}

TEST_P(Mirrors, AnOversizedMirrorIsRefusedAndEvictsNothing) {
  const Site site(device(), 1);
  auto tiles = make_tiles(1);
  Tile large(device().mapped_memory(), tile_words + 1);
  site.prefetch(tiles[0]);
  EXPECT_THROW(site.prefetch(large), std::length_error);
  EXPECT_FALSE(large.is_current_in(*site.store));
  EXPECT_TRUE(tiles[0].is_current_in(*site.store));
}

TEST_P(Mirrors, FetchingAnUncachedMirrorDoesNothing) {
  const Site site(device(), 1);
  auto tiles = make_tiles(1);
  tiles[0].prefetch_to_host();
  tiles[0].release(*site.store);
  EXPECT_EQ(copy_of(tiles[0].read()), all(1));
  EXPECT_EQ(site.tiles_down(), 0);
}

TEST_P(Mirrors, ReleasingTheOnlyCurrentCopySavesIt) {
  const Site site(device(), private_buffers);
  auto tiles = make_tiles(1);
  site.change(tiles[0], add_100);
  tiles[0].release(*site.store);
  EXPECT_TRUE(site.memory.held.empty());
  EXPECT_TRUE(tiles[0].is_current_on_host());
  EXPECT_EQ(copy_of(tiles[0].read()), all(101));
}

TEST_P(Mirrors, AFailedAllocationChangesNothing) {
  Site site(device(), private_buffers);
  auto tiles = make_tiles(1);
  site.memory.is_full = true;
  EXPECT_THROW(site.change(tiles[0], add_100), simt::OutOfMemory);
  EXPECT_FALSE(tiles[0].is_current_in(*site.store));
  EXPECT_TRUE(tiles[0].is_current_on_host());
  EXPECT_EQ(site.tiles_up(), 0);
  site.memory.is_full = false;
  EXPECT_EQ(site.look(tiles[0]), all(1));
}

TEST_P(Mirrors, EachDeviceHasALineOfItsOwn) {
  const Site first(device(), 1);
  const Site second(device(), 1);
  auto tiles = make_tiles(2);
  EXPECT_EQ(tiles[0].read(*first.store, *first.work).data(), *first.memory.held.begin());
  EXPECT_EQ(tiles[0].read(*second.store, *second.work).data(), *second.memory.held.begin());
  first.prefetch(tiles[1]);
  EXPECT_FALSE(tiles[0].is_current_in(*first.store));
  EXPECT_EQ(second.look(tiles[0]), all(1));
  EXPECT_EQ(second.tiles_up(), 1);
}

TEST_P(Mirrors, ASecondDeviceGetsWhatTheFirstWrote) {
  const Site first(device(), 1);
  const Site second(device(), private_buffers);
  auto tiles = make_tiles(1);
  first.change(tiles[0], add_100);
  EXPECT_EQ(second.look(tiles[0]), all(101));
  second.change(tiles[0], add_100);
  EXPECT_FALSE(tiles[0].is_current_in(*first.store));
  EXPECT_EQ(first.look(tiles[0]), all(201));
}

TEST_P(Mirrors, NoCopyIsUsedBeforeItHasArrived) {
  const Site site(device(), 1);
  auto tiles = make_tiles(1);
  site.prefetch(tiles[0]);
  site.change(tiles[0], add_100);
  tiles[0].prefetch_to_host();
  EXPECT_EQ(copy_of(tiles[0].read()), all(101));
}

TEST_P(Mirrors, TheHostDoesNotWriteUnderAnUpload) {
  const Site site(device(), 1);
  auto tiles = make_tiles(1);
  const simt::Buffer<Word> seen(device().mapped_memory(), tile_words);
  site.work->download(seen.data(), tiles[0].read(*site.store, *site.work).data(), tile_bytes);
  std::ranges::fill(tiles[0].write(), 9);
  site.work->synchronize();
  EXPECT_EQ(copy_of({seen.data(), tile_words}), all(1));
}

TEST_P(Mirrors, ALeasedLineIsNotEvicted) {
  const Site site(device(), 2);
  auto tiles = make_tiles(3);
  const auto oldest = tiles[0].read(*site.store, *site.work);
  site.prefetch(tiles[1]);
  const auto newest = tiles[2].read(*site.store, *site.work);
  EXPECT_TRUE(tiles[0].is_current_in(*site.store));
  EXPECT_FALSE(tiles[1].is_current_in(*site.store));
  EXPECT_THROW(site.prefetch(tiles[1]), simt::OutOfMemory);
}

TEST_P(Mirrors, AUseThatWouldRaceWithALeaseIsRefused) {
  const Site site(device(), 2);
  auto tiles = make_tiles(2);
  const auto reading = tiles[0].read(*site.store, *site.work);
  EXPECT_EQ(copy_of(tiles[0].read()), all(1));
  EXPECT_THROW(tiles[0].write(), std::logic_error);
  EXPECT_THROW(tiles[0].release(*site.store), std::logic_error);
  const auto writing = tiles[1].write(*site.store, *site.work);
  EXPECT_THROW(tiles[1].read(), std::logic_error);
  EXPECT_THROW(tiles[1].prefetch_to_host(), std::logic_error);
  EXPECT_THROW(site.look(tiles[1]), std::logic_error);
}

TEST_P(Mirrors, AMirrorGivesBackAllItsMemory) {
  const Site site(device(), private_buffers);
  Ledger pinned(device().mapped_memory());
  {
    Tile tile(pinned, tile_words);
    site.change(tile, add_100);
    EXPECT_EQ(pinned.held, std::set<void*>{tile.write().data()});
    site.prefetch(tile);
    EXPECT_EQ(site.memory.held.size(), 1);
  }
  EXPECT_TRUE(pinned.held.empty());
  EXPECT_TRUE(site.memory.held.empty());
}

TEST_P(Mirrors, AStoreThatGoesFirstSavesTheChanges) {
  for (const std::size_t lines : {private_buffers, std::size_t{4}}) {
    Site site(device(), lines);
    auto tiles = make_tiles(1);
    site.change(tiles[0], add_100);
    site.store.reset();
    EXPECT_TRUE(site.memory.held.empty());
    EXPECT_EQ(copy_of(tiles[0].read()), all(101));
  }
}

TEST_P(Mirrors, ABorrowedArrayIsUpToDateAfterwards) {
  const Site site(device(), 1);
  Words array = all(1);
  {
    Tile tile(array);
    site.change(tile, add_100);
  }
  EXPECT_EQ(array, all(101));
}

TEST_P(Mirrors, SizesAtTheLimits) {
  constexpr std::size_t most = std::numeric_limits<std::size_t>::max();
  EXPECT_THROW(Site(device(), 1, 0), std::invalid_argument);
  EXPECT_THROW(Site(device(), 1, most), std::length_error);
  EXPECT_THROW(Site(device(), 4, most / 2), std::length_error);
  EXPECT_THROW(Tile(device().mapped_memory(), most / 2), std::length_error);

  const Site site(device(), private_buffers);
  Tile empty(device().mapped_memory(), 0);
  site.change(empty, add_100);
  EXPECT_TRUE(empty.read().empty());
}

INSTANTIATE_ON_EACH_EXECUTOR(Mirrors);

}  // namespace
}  // namespace gpumalloc::testing
