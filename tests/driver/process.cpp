#include "tests/driver/process.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <thread>

#include "apps/gpumalloc-bench/support/posix.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

namespace fs = std::filesystem;

std::string read_file(const fs::path& path) {
  std::ostringstream contents;
  contents << std::ifstream(path).rdbuf();
  return contents.str();
}

struct ProcessState {
  char letter = 'Z';  ///< Also for a process that has gone.
  pid_t parent = 0;
};

ProcessState state_of(pid_t pid) {
  const std::string stat = read_file(fmt::format("/proc/{}/stat", pid));
  ProcessState state;
  std::istringstream(stat.substr(stat.rfind(')') + 1)) >> state.letter >> state.parent;
  return state;
}

fs::path program_directory() {
  const char* moved = std::getenv("GPUMALLOC_BIN_DIR");
  return fs::absolute(moved != nullptr ? moved : GPUMALLOC_BUILD_DIR);
}

}  // namespace

Scratch::Scratch() {
  std::string pattern = fs::temp_directory_path() / "gpumalloc-test-XXXXXX";
  checked(::mkdtemp(pattern.data()) != nullptr ? 0 : -1, "mkdtemp");
  path_ = pattern;
}

Scratch::~Scratch() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string Scratch::read(const std::string& name) const { return read_file(path_ / name); }

void Scratch::write(const std::string& name, const std::string& contents) const {
  std::ofstream(path_ / name) << contents;
}

std::vector<std::string> Scratch::names() const {
  std::vector<std::string> names;
  for (const auto& entry : fs::directory_iterator(path_)) names.push_back(entry.path().filename());
  std::ranges::sort(names);
  return names;
}

Process::Process(const Scratch& directory, const std::string& command) {
  const std::string script =
      R"(PATH="$1:$PATH"; cd "$2" || exit 99; exec >"$3/out" 2>"$3/err" </dev/null; )" + command;
  const fs::path programs = program_directory();
  pid_ = checked(::fork(), "fork");
  if (pid_ != 0) return;
  if (::setpgid(0, 0) == 0) {
    ::execlp("sh", "sh", "-c", script.c_str(), "sh", programs.c_str(), directory.path().c_str(),
             captured_.path().c_str(), nullptr);
  }
  ::_exit(99);
}

Process::~Process() {
  if (!reaped_ && ::kill(-pid_, SIGKILL) == 0) ::waitpid(pid_, nullptr, 0);
}

std::vector<pid_t> Process::children() const {
  std::vector<pid_t> found;
  for (const auto& entry : fs::directory_iterator("/proc")) {
    pid_t pid = 0;
    std::istringstream(entry.path().filename().string()) >> pid;
    if (pid != 0 && state_of(pid).parent == pid_ && is_running(pid)) found.push_back(pid);
  }
  return found;
}

Finished Process::wait() {
  int status = 0;
  checked(::waitpid(pid_, &status, 0), "waitpid");
  reaped_ = true;
  return {WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status), captured_.read("out"),
          captured_.read("err")};
}

bool is_running(pid_t pid) { return state_of(pid).letter != 'Z'; }

bool eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return true;
}

}  // namespace gpumalloc::driver
