#include "allocators/service/service.hpp"

#include <chrono>
#include <cstdint>
#include <optional>
#include <vector>

#include "tests/support/fixtures.hpp"

// The service's futures, books and deadlines, in front of an allocator that keeps a ledger.
namespace gpumalloc::testing {
namespace {

using service::Client;

/// Hands out consecutive words, and adds one to a word when it is freed. It waits while `held`.
struct Ledger {
  std::uint64_t* next;
  std::uint64_t* held;
  std::uint64_t* words;

  [[nodiscard]] SIMT_FN void* malloc(std::size_t /*size*/) const {
    wait();
    return words + simt::fetch_add(next, 1);
  }

  SIMT_FN void free(void* block) const {
    wait();
    simt::fetch_add(static_cast<std::uint64_t*>(block), 1);
  }

 private:
  SIMT_FN void wait() const {
    simt::wait_until(held, "the test", [](auto word) { return word == 0; });
  }
};

class Service : public OnEachExecutor {
 protected:
  static constexpr std::size_t capacity = 8192;

  void open(service::Config config) {
    buffer_.emplace(zeros<std::uint64_t>(device(), 2 + capacity));
    ledger_ = {buffer_->data(), buffer_->data() + 1, buffer_->data() + 2};
    if (config.servers.block.count() == 1) config.servers = {{2}, {64}};
    using service::Mailboxes;
    service_.emplace(
        device(),
        service::Kernels{simt::make_kernel<service::Manager<Ledger>, Ledger, Mailboxes>(),
                         simt::make_kernel<service::Collector<Ledger>, Ledger, Mailboxes>(),
                         simt::make_kernel<service::Meet<Ledger>, Mailboxes>(),
                         simt::make_kernel<service::Stop<Ledger>, Mailboxes>()},
        &ledger_, config);
  }

  template <class Functor, class... Args>
  void serve(simt::Shape shape, const Args&... args) {
    device().load(simt::make_kernel<Functor, Client, Args...>());
    service_->start();
    run<Functor>(device(), shape, service_->client(), args...);
    service_->stop();
  }

  /// How often each block that was handed out has been freed.
  std::vector<std::uint64_t> frees() {
    const std::vector<std::uint64_t> all = buffer_->download();
    return {all.begin() + 2, all.begin() + 2 + static_cast<std::ptrdiff_t>(all.front())};
  }

  service::Service& service() { return service_.value(); }
  [[nodiscard]] const Ledger& ledger() const { return ledger_; }

 private:
  std::optional<simt::Buffer<std::uint64_t>> buffer_;
  Ledger ledger_{};
  std::optional<service::Service> service_;
};
INSTANTIATE_ON_EACH_EXECUTOR(Service);

using Counts = std::vector<std::uint64_t>;

/// Has `count` allocations outstanding, and frees all but `kept` without waiting.
struct TakeAndDrop {
  SIMT_FN static void run(Client client, unsigned count, unsigned kept) {
    Client::Future futures[service::most_futures];
    for (unsigned index = 0; index < count; ++index) futures[index] = client.post(8);
    for (unsigned index = 0; index < count; ++index) {
      void* block = client.get(futures[index]);
      if (index >= kept) client.post_free(block);
    }
  }
};

TEST_P(Service, TheCollectorDrainsFreesThatNobodyWaitedFor) {
  for (const std::uint32_t futures : {1U, 3U, service::most_futures}) {
    for (const bool sparse : {false, true}) {
      // A server block with a partial warp, and fewer server threads than mailboxes.
      open({.requesters = 70, .futures = futures, .servers = {{2}, {40}}, .sparse = sparse});
      serve<TakeAndDrop>({{2}, {35}}, futures, 0U);
      EXPECT_EQ(frees(), Counts(70 * std::size_t{futures}, 1)) << futures << " futures";
      EXPECT_EQ(service().mailbox_owner().unfreed(), 0);
    }
  }
}

TEST_P(Service, TheBooksCountBlocksThatWereNeverFreed) {
  open({.requesters = 50, .futures = 4});
  serve<TakeAndDrop>({{1}, {50}}, 4U, 3U);
  EXPECT_EQ(service().mailbox_owner().unfreed(), 150);
  serve<TakeAndDrop>({{1}, {50}}, 2U, 1U);
  EXPECT_EQ(service().mailbox_owner().unfreed(), 200);
}

struct FreeListed {
  SIMT_FN static void run(Client client, std::uint64_t* words) {
    client.free(words + simt::thread_index());
  }
};

TEST_P(Service, ALaterKernelDoesNotOverwriteAFreeThatIsStillWaiting) {
  open({.requesters = 512, .servers = {{1}, {2}}});
  serve<TakeAndDrop>({{4}, {128}}, 1U, 1U);
  device().load(simt::make_kernel<FreeListed, Client, std::uint64_t*>());
  service().start();
  for (int launch = 0; launch < 3; ++launch) {
    run<FreeListed>(device(), {{4}, {128}}, service().client(), ledger().words);
  }
  service().stop();
  EXPECT_EQ(frees(), Counts(512, 3));
}

TEST_P(Service, ThreadsWithoutAMailboxFreeAllTheSame) {
  for (const bool sparse : {false, true}) {
    open({.requesters = 70, .futures = 3, .sparse = sparse, .shared_frees = 5});
    serve<TakeAndDrop>({{2}, {35}}, 3U, 3U);
    serve<FreeListed>({{2}, {105}}, ledger().words);
    EXPECT_EQ(frees(), Counts(210, 1));
    EXPECT_EQ(service().mailbox_owner().unfreed(), 0);
  }
}

/// Notes what `ready` and the ledger say while the allocator is held up, and once it is not.
struct WatchFutures {
  SIMT_FN static void run(Client client, const Ledger& ledger, std::uint64_t* notes) {
    simt::store(ledger.held, 1);
    simt::fence<simt::seq_cst>();
    const Client::Future allocation = client.post(8);
    notes[0] = Client::ready(allocation) ? 1 : 0;
    simt::store(ledger.held, 0);
    while (!Client::ready(allocation)) simt::pause("the manager");
    auto* block = static_cast<std::uint64_t*>(client.get(allocation));

    simt::store(ledger.held, 1);
    const Client::FreeFuture release = client.post_free(block);
    notes[1] = Client::ready(release) ? 1 : 0;
    notes[2] = simt::load(block);
    simt::store(ledger.held, 0);
    client.get(release);
    notes[3] = Client::ready(release) ? 1 : 0;
    notes[4] = simt::load(block);
  }
};

TEST_P(Service, AllocationsAndFreesAreFutures) {
  open({});
  const auto notes = zeros<std::uint64_t>(device(), 5);
  serve<WatchFutures>({}, ledger(), notes.data());
  EXPECT_EQ(notes.download(), (Counts{0, 0, 0, 1, 1}));
}

struct AskOnce {
  SIMT_FN static void run(Client client, const Ledger& ledger, bool hold, void** block) {
    simt::store(ledger.held, hold ? 1 : 0);
    simt::fence<simt::seq_cst>();
    *block = client.malloc(8);
    simt::store(ledger.held, 0);
  }
};

TEST_P(Service, AClientOfAServiceThatIsNotRunningGivesUp) {
  open({});
  const auto block = zeros<void*>(device(), 1);
  run<AskOnce>(device(), {}, service().client(), ledger(), false, block.data());
  EXPECT_EQ(block.download().front(), nullptr);
  EXPECT_THROW(service().stop(), service::Stalled);
}

TEST_P(Service, ARequestFromBeforeTheStartIsReportedOnceAndNeverServed) {
  open({});
  const auto block = zeros<void*>(device(), 1);
  run<AskOnce>(device(), {}, service().client(), ledger(), false, block.data());
  service().start();
  EXPECT_THROW(service().stop(), service::Stalled);
  EXPECT_EQ(frees().size(), 0U);
  serve<AskOnce>({}, ledger(), false, block.data());
  EXPECT_EQ(frees().size(), 1U);
}

TEST_P(Service, AClientOfAStuckAllocatorGivesUp) {
  open({.patience = std::chrono::milliseconds(5)});
  const auto block = zeros<void*>(device(), 1);
  EXPECT_THROW(serve<AskOnce>({}, ledger(), true, block.data()), service::Stalled);
  EXPECT_EQ(block.download().front(), nullptr);
}

TEST_P(Service, ServersThatAreNeverStoppedGiveUp) {
  open({.patience = std::chrono::milliseconds(5)});
  service().start();
  device().synchronize(simt::Stream::manager);
  EXPECT_THROW(service().stop(), service::Stalled);
}

struct SignInAndIdle {
  SIMT_FN static void run(const Client& client, const Ledger& ledger) {
    client.sign_in();
    for (const simt::Deadline deadline(8'000'000); !deadline.passed();) {
      simt::fetch_add(ledger.words, 1);
      simt::pause("nothing", 1000);
    }
  }
};

TEST_P(Service, ServersThatTheApplicationNeverJoinsSaySo) {
  open({.first_client = std::chrono::milliseconds(5)});
  EXPECT_NO_THROW(serve<SignInAndIdle>({}, ledger()));
  service().start();
  device().synchronize(simt::Stream::manager);
  EXPECT_THROW(service().stop(), service::NeverMet);
}

struct RenameBetweenPosts {
  SIMT_FN static void run(Client client, void** blocks) {
    Client::Future futures[2];
    for (auto& future : futures) {
      client.set_requester(simt::thread_index() + 1);
      future = client.post(8);
    }
    // The static analyser cannot tell that only a requester with a mailbox has a future.
#ifndef __clang_analyzer__
    for (const auto& future : futures) *blocks++ = client.get(future);
#else
    *blocks = futures[0].mailbox;
#endif
  }
};

TEST_P(Service, NamingTheSameRequesterAgainKeepsItsFutures) {
  open({.requesters = 2, .futures = 2});
  const auto blocks = zeros<void*>(device(), 2);
  serve<RenameBetweenPosts>({}, blocks.data());
  EXPECT_NE(blocks.download().front(), blocks.download().back());
  EXPECT_EQ(service().mailbox_owner().unfreed(), 2);
}

TEST_P(Service, RefusesMoreFuturesThanItCanHold) {
  EXPECT_THROW(open({.futures = service::most_futures + 1}), std::invalid_argument);
  EXPECT_THROW(open({.futures = 0}), std::invalid_argument);
}

}  // namespace
}  // namespace gpumalloc::testing
