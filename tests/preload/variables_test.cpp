#include "preload/variables.hpp"

#include <gtest/gtest.h>

#include <cstdlib>

namespace gpumalloc::preload {
namespace {

class Variables : public ::testing::Test {
 protected:
  void TearDown() override {
    ::unsetenv(variable::heap);
    ::unsetenv(variable::registers);
  }

  static std::optional<std::uint64_t> heap(const char* typed) {
    ::setenv(variable::heap, typed, /*replace=*/1);
    return heap_variable();
  }

  static std::optional<unsigned> registers(const char* typed) {
    ::setenv(variable::registers, typed, /*replace=*/1);
    return registers_variable();
  }
};

TEST_F(Variables, TheHeapIsOneSizeWrittenAsInAnOption) {
  for (const char* typed : {"2^29", "536870912", "512M", "512mib", "0.5GB", " 512M "}) {
    EXPECT_EQ(heap(typed), 1U << 29) << typed;
  }
  EXPECT_EQ(heap(""), std::nullopt);
  for (const char* typed : {"2^19", "2^41", "2^64", "1.000G", "1G,2G", "auto"}) {
    EXPECT_THROW(heap(typed), BadVariable) << typed;
  }
}

TEST_F(Variables, RegistersAreAWholeNumberThatAKernelMayHave) {
  EXPECT_EQ(registers("32"), 32U);
  EXPECT_EQ(registers("255"), 255U);
  for (const char* typed : {"40.5", "31", "256", "40B"}) {
    EXPECT_THROW(registers(typed), BadVariable) << typed;
  }
}

}  // namespace
}  // namespace gpumalloc::preload
