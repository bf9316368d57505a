#pragma once

#include <filesystem>
#include <string_view>

#include "apps/gpumalloc-bench/support/posix.hpp"

namespace gpumalloc::driver {

/// The sole right to write a file, for as long as this object and its process live. It is held on
/// a hidden file beside that one, which is replaced now and then.
class OutputLock {
 public:
  /// Throws a UsageError about `flag` if another process has it.
  OutputLock(std::string_view flag, const std::filesystem::path& output);
  OutputLock(const OutputLock&) = delete;
  OutputLock& operator=(const OutputLock&) = delete;
  ~OutputLock();

 private:
  bool try_to_lock();
  [[nodiscard]] bool is_in_place() const;

  std::filesystem::path path_;
  Descriptor file_;
};

}  // namespace gpumalloc::driver
