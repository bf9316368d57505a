#pragma once

#include <string>

namespace gpumalloc::simt {

/// A pushed and popped NVTX range in the domain `gpumalloc`. Without CUDA it does nothing.
class ProfilerRange {
 public:
  explicit ProfilerRange(const std::string& name) { push(name); }
  ProfilerRange(const ProfilerRange&) = delete;
  ProfilerRange& operator=(const ProfilerRange&) = delete;
  ~ProfilerRange() { pop(); }

 private:
  static void push(const std::string& name);
  static void pop();
};

}  // namespace gpumalloc::simt
