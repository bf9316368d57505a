#pragma once

#include <cstddef>
#include <cstdint>

#include "allocators/concepts.hpp"
#include "simt/function.hpp"

namespace gpumalloc {
namespace detail {

template <class H>
struct SharedOf {
  struct Type {};
};

template <HasBlockHooks H>
struct SharedOf<H> {
  using Type = typename H::Shared;
};

template <class H>
struct FutureOf {
  using Type = void*;
};

template <HasFutures H>
struct FutureOf<H> {
  using Type = typename H::Future;
};

}  // namespace detail

/// Gives every handle the same face, whatever optional parts it has. A direct call is a future that
/// is ready at once. All threads of a block construct it, pass checkpoints and leave together.
template <Handle H>
class PerThread {
 public:
  using Shared = typename detail::SharedOf<H>::Type;

  struct Request {
    typename detail::FutureOf<H>::Type future{};
    bool asked = false;
    bool failed = false;  ///< Set by `get`: this thread called the allocator, and got null.
  };

  SIMT_FN PerThread(const H& handle, [[maybe_unused]] Shared& shared, std::uint64_t requester)
      : handle_(handle) {
    set_requester(requester);
    if constexpr (HasBlockHooks<H>) handle_.enter(shared);
  }

  SIMT_FN void set_requester([[maybe_unused]] std::uint64_t requester) {
    if constexpr (HasRequesters<H>) handle_.set_requester(requester);
  }

  SIMT_FN Request post(std::size_t size) {
    if constexpr (HasFutures<H>) {
      return {handle_.post(size), size != 0};
    } else {
      return {handle_.malloc(size), size != 0};
    }
  }

  SIMT_FN void* get(Request& request) {
    void* block = nullptr;
    if constexpr (HasFutures<H>) {
      block = handle_.get(request.future);
    } else {
      block = request.future;
    }
    request.failed = request.asked && block == nullptr;
    return block;
  }

  SIMT_FN void* malloc(std::size_t size) {
    Request request = post(size);
    return get(request);
  }

  SIMT_FN void free(void* block) { handle_.free(block); }

  SIMT_FN void checkpoint() {
    if constexpr (HasBlockHooks<H>) handle_.checkpoint();
  }

  SIMT_FN void leave() {
    if constexpr (HasFutures<H>) handle_.flush();
    if constexpr (HasBlockHooks<H>) handle_.leave();
  }

  SIMT_FN H& handle() { return handle_; }

 private:
  H handle_;
};

}  // namespace gpumalloc
