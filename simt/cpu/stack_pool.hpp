#pragma once

#include <boost/context/protected_fixedsize_stack.hpp>
#include <boost/context/stack_context.hpp>
#include <cstddef>
#include <vector>

namespace gpumalloc::simt::cpu {

/// Guarded stacks, kept between launches because mapping one costs more than most fibers do.
class StackPool {
 public:
  StackPool() = default;
  StackPool(const StackPool&) = delete;
  StackPool& operator=(const StackPool&) = delete;

  ~StackPool() {
    for (auto& stack : mapped_) source_.deallocate(stack);
  }

  /// Boost.Context's allocator interface.
  struct Lender {
    StackPool* pool;

    [[nodiscard]] boost::context::stack_context allocate() const { return pool->take(); }
    void deallocate(const boost::context::stack_context& stack) const {
      pool->idle_.push_back(stack);
    }
  };

 private:
  static constexpr std::size_t stack_bytes = std::size_t{64} << 10;

  boost::context::stack_context take() {
    if (!idle_.empty()) {
      const auto stack = idle_.back();
      idle_.pop_back();
      return stack;
    }
    auto stack = mapped_.emplace_back(source_.allocate());
    // Tops at one offset in their pages would all compete for the same cache sets.
    const std::size_t stagger = mapped_.size() % 8 * 256;
    stack.sp = static_cast<std::byte*>(stack.sp) - stagger;
    stack.size -= stagger;
    return stack;
  }

  boost::context::protected_fixedsize_stack source_{stack_bytes};
  std::vector<boost::context::stack_context> mapped_;
  std::vector<boost::context::stack_context> idle_;
};

}  // namespace gpumalloc::simt::cpu
