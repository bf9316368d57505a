#include <cstddef>

// The library calls back, so it must be sealed together with this unit.
std::size_t thousand() { return 1000; }
std::size_t from_source() { return 400; }
