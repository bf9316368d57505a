#include "apps/gpumalloc-bench/supervision/phase_board.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <utility>

namespace gpumalloc::driver {

/// Two names, so that a worker killed while it writes one leaves the other whole.
struct PhaseBoard::Slots {
  using Name = std::array<char, 120>;

  std::atomic<unsigned> posts;
  std::atomic<unsigned> rounds;
  std::array<Name, 2> names;
};

PhaseBoard::PhaseBoard() : PhaseBoard(create_memory()) {}

PhaseBoard::PhaseBoard(Descriptor memory)
    : memory_(std::move(memory)),
      slots_(static_cast<Slots*>(
          ::mmap(nullptr, sizeof(Slots), PROT_READ | PROT_WRITE, MAP_SHARED, memory_.get(), 0))) {
  if (slots_ == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
}

PhaseBoard::~PhaseBoard() { ::munmap(slots_, sizeof(Slots)); }

Descriptor PhaseBoard::create_memory() {
  Descriptor memory(checked(::memfd_create("gpumalloc-phase", MFD_CLOEXEC), "memfd_create"));
  checked(::ftruncate(memory.get(), sizeof(Slots)), "ftruncate");
  return memory;
}

void PhaseBoard::post(std::string_view phase) {
  const unsigned next = slots_->posts + 1;
  Slots::Name& name = slots_->names[next % 2];
  name[phase.copy(name.data(), name.size() - 1)] = '\0';
  slots_->posts = next;
}

void PhaseBoard::count_round() { ++slots_->rounds; }

unsigned PhaseBoard::rounds() const { return slots_->rounds; }

std::string PhaseBoard::read() const {
  const Slots::Name name = slots_->names[slots_->posts % 2];
  return {name.begin(), std::ranges::find(name, '\0')};
}

}  // namespace gpumalloc::driver
