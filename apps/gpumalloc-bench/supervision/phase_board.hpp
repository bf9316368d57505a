#pragma once

#include <string>
#include <string_view>

#include "apps/gpumalloc-bench/support/posix.hpp"

namespace gpumalloc::driver {

/// The name of a worker's current phase, and its count of rounds, in memory shared with the
/// supervisor. Unlike a message it costs no system call and wakes nobody beside a timed kernel, and
/// it outlives a crash.
class PhaseBoard {
 public:
  PhaseBoard();
  /// The board that another process made.
  explicit PhaseBoard(Descriptor memory);
  PhaseBoard(const PhaseBoard&) = delete;
  PhaseBoard& operator=(const PhaseBoard&) = delete;
  ~PhaseBoard();

  [[nodiscard]] int descriptor() const { return memory_.get(); }
  /// One process posts at a time.
  void post(std::string_view phase);
  [[nodiscard]] std::string read() const;
  void count_round();
  [[nodiscard]] unsigned rounds() const;

 private:
  struct Slots;

  static Descriptor create_memory();

  Descriptor memory_;
  Slots* slots_;
};

}  // namespace gpumalloc::driver
