#include <cstddef>

std::size_t thousand();
std::size_t from_library() { return 5 * thousand(); }
