#include "workloads/staging/strategies.hpp"

#include <deque>

#include "allocators/staging/line_cache.hpp"
#include "allocators/staging/mirror.hpp"

namespace gpumalloc::workloads::tiles {
namespace {

void queue_round_trip(const Route& route, const Visit& visit, Word* buffer) {
  const std::span<Word> tile = route.tiles.tile(visit.tile);
  route.queue.upload(buffer, tile.data(), tile.size_bytes());
  route.queue.launch(route.kernel, route.shape, Job{buffer, tile.size(), visit.change});
  route.queue.download(tile.data(), buffer, tile.size_bytes());
}

class MallocEach final : public Strategy {
 public:
  explicit MallocEach(const Route& route) : route_(route) {}

  void visit(const Visit& visit) override {
    const simt::Buffer<Word> buffer(route_.memory, route_.tiles.tile(visit.tile).size());
    queue_round_trip(route_, visit, buffer.data());
    route_.queue.synchronize();
  }

  void bring_home() override {}

 private:
  Route route_;
};

class Pool final : public Strategy {
 public:
  explicit Pool(const Route& route) : route_(route) {}

  void visit(const Visit& visit) override {
    void* buffer = route_.queue.allocate(route_.tiles.tile_bytes());
    queue_round_trip(route_, visit, static_cast<Word*>(buffer));
    route_.queue.release(buffer);
  }

  void bring_home() override { route_.queue.synchronize(); }

 private:
  Route route_;
};

class Cache final : public Strategy {
 public:
  Cache(const Route& route, std::size_t lines)
      : route_(route), cache_(route.memory, route.queue, {lines, route.tiles.tile_bytes()}) {
    for (std::size_t tile = 0; tile < route.tiles.size(); ++tile) {
      mirrors_.emplace_back(route.tiles.tile(tile));
    }
  }

  void visit(const Visit& visit) override {
    const staging::Lease<Word> tile = mirrors_[visit.tile].write(cache_, route_.queue);
    route_.queue.launch(route_.kernel, route_.shape, Job{tile.data(), tile.size(), visit.change});
  }

  void bring_home() override {
    for (staging::Mirror<Word>& mirror : mirrors_) mirror.release(cache_);
    route_.queue.synchronize();
  }

 private:
  Route route_;
  staging::LineCache cache_;
  std::deque<staging::Mirror<Word>> mirrors_;
};

}  // namespace

std::unique_ptr<Strategy> make_strategy(std::string_view name, const Route& route,
                                        std::size_t lines) {
  if (name == "malloc") return std::make_unique<MallocEach>(route);
  if (name == "pool") return std::make_unique<Pool>(route);
  return std::make_unique<Cache>(route, lines);
}

}  // namespace gpumalloc::workloads::tiles
