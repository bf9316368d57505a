#include "apps/gpumalloc-bench/supervision/worker.hpp"

#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <string>

#include "apps/gpumalloc-bench/supervision/channel.hpp"
#include "apps/gpumalloc-bench/supervision/job_runner.hpp"
#include "apps/gpumalloc-bench/supervision/phase_board.hpp"
#include "apps/gpumalloc-bench/supervision/protocol.hpp"

namespace gpumalloc::driver {
namespace {

class Worker final : public bench::Observer {
 public:
  Worker(const bench::Registry& registry, int socket, int phase_board)
      : runner_(registry), channel_(Descriptor(socket)), board_(Descriptor(phase_board)) {}

  void answer_requests() {
    while (!channel_.ended()) {
      if (const auto request = channel_.receive(std::chrono::hours(1))) {
        const Reply reply = runner_.answer(decode_request(*request), *this);
        std::fflush(stdout);  // What kernels printed: neither _exit nor a kill would flush it.
        channel_.send(encode(reply));
      }
    }
  }

  void on_phase(std::string_view name) override { board_.post(name); }

  void on_round() override { board_.count_round(); }

  void on_metric(std::string_view name, double value) override {
    channel_.send(encode(Reply(Metric{std::string(name), value})));
  }

 private:
  JobRunner runner_;
  Channel channel_;
  PhaseBoard board_;
};

}  // namespace

void serve(const bench::Registry& registry, int socket, int phase_board) {
  Worker worker(registry, socket, phase_board);
  worker.answer_requests();
  // An orderly teardown of a CUDA context is slow, and after a fault it may never end.
  ::_exit(0);
}

}  // namespace gpumalloc::driver
