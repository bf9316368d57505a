#pragma once

#include "allocators/ouroboros/chunk_queue.hpp"
#include "allocators/ouroboros/heap.hpp"
#include "allocators/ouroboros/page_queue.hpp"
#include "allocators/ouroboros/segment_array.hpp"
#include "allocators/ouroboros/segment_list.hpp"
#include "allocators/ouroboros/static_storage.hpp"
#include "allocators/ouroboros/virtual_storage.hpp"

// The six variants of Ouroboros, after Winter, Mlakar, Parger and Steinberger (ICS 2020): queues of
// pages or of chunks, in each of three storages.
namespace gpumalloc {

namespace ouroboros {
using ArrayStorage = VirtualStorage<SegmentArray>;
using ListStorage = VirtualStorage<SegmentList>;
}  // namespace ouroboros

class Ouroboros
    : public ouroboros::Heap<Ouroboros, ouroboros::PageQueue, ouroboros::StaticStorage> {
 public:
  static constexpr AllocatorInfo info = ouroboros::describe(
      "ouroboros", "Ouroboros with static page queues; above 8 KiB, the built-in heap");
  struct Handle : HandleBase {};
  using Heap::Heap;
};

class OuroborosVa
    : public ouroboros::Heap<OuroborosVa, ouroboros::PageQueue, ouroboros::ArrayStorage> {
 public:
  static constexpr AllocatorInfo info = ouroboros::describe(
      "ouroboros-va",
      "Ouroboros with virtualized-array page queues; above 8 KiB, the built-in heap");
  struct Handle : HandleBase {};
  using Heap::Heap;
};

class OuroborosVl
    : public ouroboros::Heap<OuroborosVl, ouroboros::PageQueue, ouroboros::ListStorage> {
 public:
  static constexpr AllocatorInfo info = ouroboros::describe(
      "ouroboros-vl",
      "Ouroboros with virtualized-list page queues; above 8 KiB, the built-in heap");
  struct Handle : HandleBase {};
  using Heap::Heap;
};

class OuroborosChunk
    : public ouroboros::Heap<OuroborosChunk, ouroboros::ChunkQueue, ouroboros::StaticStorage> {
 public:
  static constexpr AllocatorInfo info = ouroboros::describe(
      "ouroboros-chunk", "Ouroboros with static chunk queues; above 8 KiB, the built-in heap");
  struct Handle : HandleBase {};
  using Heap::Heap;
};

class OuroborosChunkVa
    : public ouroboros::Heap<OuroborosChunkVa, ouroboros::ChunkQueue, ouroboros::ArrayStorage> {
 public:
  static constexpr AllocatorInfo info = ouroboros::describe(
      "ouroboros-chunk-va",
      "Ouroboros with virtualized-array chunk queues; above 8 KiB, the built-in heap");
  struct Handle : HandleBase {};
  using Heap::Heap;
};

class OuroborosChunkVl
    : public ouroboros::Heap<OuroborosChunkVl, ouroboros::ChunkQueue, ouroboros::ListStorage> {
 public:
  static constexpr AllocatorInfo info = ouroboros::describe(
      "ouroboros-chunk-vl",
      "Ouroboros with virtualized-list chunk queues; above 8 KiB, the built-in heap");
  struct Handle : HandleBase {};
  using Heap::Heap;
};

}  // namespace gpumalloc
