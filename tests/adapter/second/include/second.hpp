#define SECOND_COPY (FROM_DEFINITION + FROM_FLAG)
#include "tests/adapter/pieces.hpp"

/// Borrows its memory, and serves only small requests.
struct Second : Pieces {
  static constexpr gpumalloc::AllocatorInfo info{.name = "second-copy",
                                                 .largest_request = 200,
                                                 .reuses_memory = false,
                                                 .runs_on_cpu = true,
                                                 .builtin_heap_above = 100};

  struct Handle : PiecesHandle {
    SIMT_FN void* malloc(std::size_t size) const {
      if (size > 200) fault();
      return PiecesHandle::malloc(size);
    }
  };

  Second(gpumalloc::simt::Memory& memory, const gpumalloc::HeapConfig& config)
      : Pieces(config, Quirk::none, memory.allocate(config.bytes)) {}

  Handle handle() { return {Pieces::handle()}; }
};
