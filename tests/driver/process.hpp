#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace gpumalloc::driver {

/// An empty directory that is removed afterwards.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::string read(const std::string& name) const;
  void write(const std::string& name, const std::string& contents) const;
  /// Sorted.
  [[nodiscard]] std::vector<std::string> names() const;

 private:
  std::filesystem::path path_;
};

struct Finished {
  int code = 0;  ///< Minus the signal, if one killed it.
  std::string out;
  std::string err;
};

/// A shell command in a process group of its own, with the built programs on its PATH. The
/// environment variable GPUMALLOC_BIN_DIR says where they are, if they have been moved.
class Process {
 public:
  Process(const Scratch& directory, const std::string& command);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  [[nodiscard]] pid_t pid() const { return pid_; }
  [[nodiscard]] std::vector<pid_t> children() const;
  [[nodiscard]] std::string err_so_far() const { return captured_.read("err"); }
  Finished wait();

 private:
  Scratch captured_;
  pid_t pid_ = 0;
  bool reaped_ = false;
};

/// Not if it is a zombie, which holds nothing.
bool is_running(pid_t pid);

/// False if the condition does not come true within half a minute.
bool eventually(const std::function<bool()>& condition);

}  // namespace gpumalloc::driver
