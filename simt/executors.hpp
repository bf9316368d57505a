#pragma once

#include <memory>

#include "simt/memory.hpp"
#include "simt/queue.hpp"
#include "simt/stopwatch.hpp"

// What each executor supplies to `open_queue` and `open_stopwatch`.
namespace gpumalloc::simt {

namespace cpu {
std::unique_ptr<Queue> make_queue(Memory& memory);
std::unique_ptr<Stopwatch> make_stopwatch(Queue& queue);
}  // namespace cpu

namespace gpu {
std::unique_ptr<Queue> make_queue();
std::unique_ptr<Stopwatch> make_stopwatch(Queue& queue, bool profiling);
}  // namespace gpu

}  // namespace gpumalloc::simt
