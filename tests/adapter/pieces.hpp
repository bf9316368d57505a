// Adapters that behave as outside code does, well and badly, on either executor. They share one
// handle, so that the kernels are compiled once.
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <string_view>

#include "allocators/adapter.hpp"
#include "simt/atomic.hpp"
#include "simt/wait.hpp"

// NOLINTBEGIN(misc-definitions-in-headers): outside headers do, and two units include this one.

enum class Quirk : std::uint8_t {
  none,
  plain,
  greedy,
  modest,
  fussy,
  strays,
  overlaps,
  faults,
  hangs,
  throws,
  throws_text,
  throws_number,
  exits,
  sleeps,
  null_range,
  shares,
};

struct Chatter {
  Chatter() noexcept {
    std::puts("chatter before main");
    std::fflush(stdout);
  }
  ~Chatter() { std::puts("chatter after main"); }
} chatter;

int heaps_made = 0;

#ifdef SECOND_COPY
// From a source and from a library, which only the second copy has.
std::size_t from_source();
std::size_t from_library();
inline std::size_t which_copy() { return SECOND_COPY + from_source() + from_library(); }
#else
inline std::size_t which_copy() { return 1; }
#endif

/// Through a pointer, so that the call is not inlined, and the linker has a choice to get wrong.
std::size_t (*volatile ask_which_copy)() = &which_copy;

/// A bump allocator over two pieces of memory, with a gap between them.
struct PiecesHandle {
  std::uint64_t* used;
  char* first;
  std::size_t piece;
  Quirk quirk;

  static constexpr std::size_t gap = 16384;

  SIMT_FN void* malloc(std::size_t size) const {
    namespace simt = gpumalloc::simt;
    if (size == 0 || quirk == Quirk::faults) fault();
    while (quirk == Quirk::hangs && simt::fetch_add(used, 2) != 1) simt::pause("nothing");
    if (size > piece) return nullptr;
    const std::size_t rounded = (size + 15) / 16 * 16;
    for (;;) {
      const std::uint64_t offset = simt::fetch_add(used, rounded);
      if (offset + rounded > 2 * piece) return nullptr;
      if (quirk == Quirk::overlaps) return first + offset / 32 * 16;
      if (quirk == Quirk::strays) return first + piece + offset % (gap / 2);
      if (offset + rounded <= piece) return first + offset;
      if (offset >= piece) return first + gap + offset;
    }
  }

  SIMT_FN void free(void* block) const {
    if (block == nullptr) fault();
  }

  SIMT_FN void fault() const {
    namespace simt = gpumalloc::simt;
    simt::store(reinterpret_cast<std::uint64_t*>(simt::load(used + 1) + 8), 1);
  }
};

class Pieces {
 public:
  Pieces(const gpumalloc::HeapConfig& config, Quirk quirk, void* lent = nullptr)
      : on_gpu_(config.on_gpu) {
    std::puts("chatter from a constructor");
    if (++heaps_made > 1) throw std::logic_error("made twice in one process");
    if (quirk == Quirk::throws) throw std::runtime_error("no licence");
    if (quirk == Quirk::throws_text) throw "no licence";  // NOLINT
    if (quirk == Quirk::throws_number) throw 7;           // NOLINT
    if (quirk == Quirk::exits) std::exit(0);
    while (quirk == Quirk::sleeps) ::pause();  // NOLINT(bugprone-infinite-loop)

    const std::size_t bytes = config.bytes * (quirk == Quirk::greedy ? 8 : 1);
    char* memory = lent != nullptr ? static_cast<char*>(lent) : take(bytes);
    handle_ = {reinterpret_cast<std::uint64_t*>(memory), memory + 256,
               (config.bytes - 256 - PiecesHandle::gap) / 32 * 16, quirk};
    reset();
  }

  PiecesHandle handle() { return handle_; }  // NOLINT(readability-make-member-function-const)
  static std::size_t metadata_bytes() { return ask_which_copy(); }

  void reset() const {
    if (!on_gpu_) std::memset(handle_.used, 0, 16);
#ifdef __CUDACC__
    if (on_gpu_) gpumalloc::check_cuda(cudaMemset(handle_.used, 0, 16));
#endif
  }

 protected:
  gpumalloc::AddressRanges pieces() const {
    const char* second = handle_.first + handle_.piece + PiecesHandle::gap;
    return {{handle_.quirk == Quirk::null_range ? nullptr : second, handle_.piece},
            {handle_.first, handle_.piece}};
  }

 private:
  char* take(std::size_t bytes) const {
    void* memory = on_gpu_ ? nullptr : std::malloc(bytes);
#ifdef __CUDACC__
    if (on_gpu_) gpumalloc::check_cuda(cudaMalloc(&memory, bytes));
#endif
    if (memory == nullptr) throw std::bad_alloc();
    return static_cast<char*>(memory);
  }

  bool on_gpu_;
  PiecesHandle handle_{};
};

#ifndef SECOND_COPY
inline constexpr std::string_view names[]{"Two_Pieces", "plain",  "greedy",      "modest",
                                          "fussy",      "strays", "overlaps",    "faults",
                                          "hangs",      "throws", "throws-text", "throws-number",
                                          "exits",      "sleeps", "null-range",  "shares"};

template <Quirk quirk>
struct Unbounded : Pieces {
  static constexpr gpumalloc::AllocatorInfo info{
      .name = names[static_cast<int>(quirk)],
      .description = "an outside allocator, for the tests",
      .origin = gpumalloc::origin::original,
      .smallest_heap = std::size_t{quirk == Quirk::fussy ? 32 : 1} << 20,
      .reuses_memory = false,
      .runs_on_cpu = quirk != Quirk::plain,
      .revision = quirk == Quirk::fussy ? "v7" : "",
      .needs_untimed_round = quirk == Quirk::fussy,
      .shares_process = quirk == Quirk::shares,
  };

  explicit Unbounded(const gpumalloc::HeapConfig& config) : Pieces(config, quirk) {}
};

template <Quirk quirk>
struct Bounded : Unbounded<quirk> {
  using Unbounded<quirk>::Unbounded;
  gpumalloc::AddressRanges address_ranges() const { return this->pieces(); }
};

struct Modest : Unbounded<Quirk::modest> {
  using Unbounded::Unbounded;
  static std::size_t footprint_bytes() { return 123456789; }
};

// The first needs every kernel, so the others can share them.
GPUMALLOC_ADAPTERS(Unbounded<Quirk::fussy>, Bounded<Quirk::none>, Bounded<Quirk::plain>,
                   Unbounded<Quirk::greedy>, Modest, Bounded<Quirk::strays>,
                   Unbounded<Quirk::overlaps>, Bounded<Quirk::faults>, Bounded<Quirk::hangs>,
                   Bounded<Quirk::throws>, Bounded<Quirk::throws_text>,
                   Bounded<Quirk::throws_number>, Bounded<Quirk::exits>, Bounded<Quirk::sleeps>,
                   Bounded<Quirk::null_range>, Unbounded<Quirk::shares>);
#endif

// NOLINTEND(misc-definitions-in-headers)
