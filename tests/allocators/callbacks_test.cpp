#include "allocators/service/callbacks.hpp"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <stdexcept>
#include <utility>
#include <vector>

#include "tests/support/fixtures.hpp"

namespace gpumalloc::testing {
namespace {

using service::Caller;
using service::CallResult;
using Status = CallResult::Status;
using Results = std::vector<std::pair<Status, std::uint64_t>>;

/// Posts all of the calls, and collects them in reverse.
struct CallFour {
  struct Calls {
    std::uint32_t functions[4];
    std::uint64_t argument;
  };

  SIMT_FN static void run(Caller caller, const Calls& calls, CallResult* results) {
    Caller::Future futures[4];
    for (unsigned call = 0; call < 4; ++call) {
      futures[call] = caller.post(calls.functions[call], calls.argument + simt::thread_index());
    }
    for (unsigned call = 4; call-- > 0;) {
      results[4 * simt::thread_index() + call] = caller.get(futures[call]);
    }
  }
};

class HostCallbacks : public OnEachExecutor {
 protected:
  Results call(const service::Callbacks& callbacks, simt::Shape shape, CallFour::Calls calls) {
    const auto results = zeros<CallResult>(device(), 4 * shape.grid.count() * shape.block.count());
    run<CallFour>(device(), shape, callbacks.caller(), calls, results.data());
    Results found;
    for (const CallResult& result : results.download()) {
      found.emplace_back(result.status, result.value);
    }
    return found;
  }

  Results serve(const service::Callbacks& callbacks, simt::Shape shape, CallFour::Calls calls) {
    const service::Callbacks::Serving serving(device(), callbacks);
    return call(callbacks, shape, calls);
  }
};
INSTANTIATE_ON_EACH_EXECUTOR(HostCallbacks);

TEST_P(HostCallbacks, EachThreadOfSeveralBlocksGetsItsOwnResultsOnce) {
  service::Callbacks callbacks(device().mapped_memory(), {768, 4});
  std::uint64_t calls = 0;
  const std::uint32_t invert = callbacks.add([&](auto argument) { return ++calls, ~argument; });
  const std::uint32_t triple = callbacks.add([&](auto argument) { return ++calls, 3 * argument; });
  constexpr std::uint64_t base = 0xfedcba98ffffff00;

  Results expected;
  for (std::uint64_t argument = base; argument < base + 768; ++argument) {
    for (const auto value : {~argument, 3 * argument, 3 * argument, ~argument}) {
      expected.emplace_back(Status::ok, value);
    }
  }
  EXPECT_EQ(serve(callbacks, {{3}, {16, 16}}, {{invert, triple, triple, invert}, base}), expected);
  EXPECT_EQ(calls, 4 * 768);
}

TEST_P(HostCallbacks, AnUnknownNumberOrAThrowIsAnErrorResult) {
  service::Callbacks callbacks(device().mapped_memory(), {1, 4});
  callbacks.add([](auto argument) { return argument + 1; });
  callbacks.add([](auto) -> std::uint64_t { throw std::runtime_error("no"); });
  // Cut to 31 bits, the second number would be a known one.
  EXPECT_EQ(serve(callbacks, {}, {{2, 1U << 31, 1, 0}, 41}), (Results{{Status::unknown_function, 0},
                                                                      {Status::unknown_function, 0},
                                                                      {Status::threw, 0},
                                                                      {Status::ok, 42}}));
}

TEST_P(HostCallbacks, ACallWithoutAMailboxSaysSo) {
  service::Callbacks callbacks(device().mapped_memory(), {1, 3});
  callbacks.add([](auto argument) { return argument; });
  Results expected(8, {Status::no_mailbox, 0});
  std::fill_n(expected.begin(), 3, std::pair{Status::ok, 7});
  EXPECT_EQ(serve(callbacks, {{1}, {2}}, {{}, 7}), expected);
}

struct RenameBeforeGetting {
  SIMT_FN static void run(Caller caller, CallResult* result) {
    const Caller::Future future = caller.post(0, 41);
    caller.set_requester(1);
    *result = caller.get(future);
  }
};

TEST_P(HostCallbacks, AFutureKeepsItsMailboxWhenTheCallerIsRenamed) {
  service::Callbacks callbacks(device().mapped_memory(), {2, 1});
  callbacks.add([](auto argument) { return argument + 1; });
  const auto result = zeros<CallResult>(device(), 1);
  {
    const service::Callbacks::Serving serving(device(), callbacks);
    run<RenameBeforeGetting>(device(), {}, callbacks.caller(), result.data());
  }
  EXPECT_EQ(result.download().front().value, 42U);
}

TEST_P(HostCallbacks, AHostThatDoesNotPollIsNoHang) {
  const service::Callbacks callbacks(device().mapped_memory(),
                                     {1, 4, std::chrono::milliseconds(1)});
  EXPECT_EQ(call(callbacks, {}, {}), Results(4, {Status::no_answer, 0}));
  // A later kernel must not take the late replies for its own.
  EXPECT_EQ(call(callbacks, {}, {}), Results(4, {Status::no_mailbox, 0}));
}

}  // namespace
}  // namespace gpumalloc::testing
