#include "apps/gpumalloc-bench/report/destination.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <optional>
#include <system_error>
#include <utility>

#include "apps/gpumalloc-bench/support/errors.hpp"
#include "apps/gpumalloc-bench/support/posix.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

namespace fs = std::filesystem;
using FileStatus = struct stat;

/// A new file, which is removed again unless it is kept.
class TemporaryFile {
 public:
  TemporaryFile(const fs::path& directory, std::string_view prefix, std::string_view suffix)
      : path_(directory / formatted("{}XXXXXX{}", prefix, suffix)),
        file_(checked(::mkostemps(path_.data(), static_cast<int>(suffix.size()), O_CLOEXEC),
                      "mkostemps")) {}
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile() {
    if (!path_.empty()) ::unlink(path_.c_str());
  }

  [[nodiscard]] const std::string& path() const { return path_; }
  std::string keep() { return std::exchange(path_, ""); }

  void fill(std::string_view contents) {
    write_all(file_.get(), contents);
    checked(::fsync(file_.get()), "fsync");
    file_.close();
  }

 private:
  std::string path_;
  Descriptor file_;
};

TemporaryFile temporary_beside(const fs::path& path) {
  return {path.parent_path(), ".gpumalloc-", ".tmp"};
}

/// Follows links. Empty if there is no such file.
std::optional<FileStatus> status_of(const fs::path& path) {
  FileStatus status{};
  const int result = ::stat(path.c_str(), &status);
  if (result < 0 && errno == ENOENT) return std::nullopt;
  checked(result, "stat");
  return status;
}

bool is_same_file(const std::optional<FileStatus>& a, const std::optional<FileStatus>& b) {
  return a && b && a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/// Everything sent to /dev/null is the same file, but nothing there gets in another's way.
bool is_open_as(const FileStatus& file, int descriptor) {
  FileStatus open{};
  return ::fstat(descriptor, &open) == 0 && is_same_file(file, open) &&
         !is_same_file(file, status_of("/dev/null"));
}

/// The file that a write to `path` would reach, whether or not it exists yet. A rename onto a link
/// would replace the link instead. `stat` has already refused a loop.
fs::path follow_links(fs::path path) {
  path = fs::absolute(path);
  while (fs::is_symlink(path)) path = path.parent_path() / fs::read_symlink(path);
  return fs::canonical(path.parent_path()) / path.filename();
}

Descriptor open_stream(const fs::path& path) {
  return Descriptor(checked(::open(path.c_str(), O_WRONLY | O_NOCTTY | O_CLOEXEC), "open"));
}

mode_t permissions_for(const fs::path& path) {
  if (const auto old = status_of(path)) return old->st_mode & 0777;
  const mode_t mask = ::umask(0);
  ::umask(mask);
  return 0666 & ~mask;
}

void replace_file(const fs::path& path, std::string_view contents) {
  TemporaryFile temporary = temporary_beside(path);
  temporary.fill(contents);
  // Some file systems have no permissions, which is no reason to lose the results.
  const int result = ::chmod(temporary.path().c_str(), permissions_for(path));
  if (result < 0 && errno != EPERM && errno != ENOTSUP) checked(result, "chmod");
  fs::rename(temporary.path(), path);
  temporary.keep();
}

}  // namespace

Destination::Destination(std::string_view flag, const std::string& path) : path_(path) {
  if (path == "-") return;
  if (path.empty()) throw UsageError(flag, "the path is empty");
  if (path.starts_with('-')) {
    throw UsageError(flag, formatted("needs a path, and '{}' looks like an option", path));
  }
  try {
    examine();
  } catch (const std::system_error& error) {
    throw UsageError(flag, formatted("cannot write '{}': {}", path, error.code().message()));
  }
}

void Destination::examine() {
  const std::optional<FileStatus> existing = status_of(path_);
  if (existing) {
    if (is_open_as(*existing, STDOUT_FILENO)) return;
    if (is_open_as(*existing, STDERR_FILENO)) {
      kind_ = Kind::standard_error;
      return;
    }
    checked(::access(path_.c_str(), W_OK), "access");
  }
  if (existing && !S_ISREG(existing->st_mode)) {
    kind_ = Kind::stream;
    // This refuses a directory. Opening and closing a pipe would send its reader away.
    if (!S_ISFIFO(existing->st_mode)) open_stream(path_);
    return;
  }
  kind_ = Kind::file;
  path_ = follow_links(path_);
  temporary_beside(path_);
}

bool Destination::is_same_as(const Destination& other) const {
  if (kind_ != other.kind_) return false;
  if (kind_ == Kind::stream) return is_same_file(status_of(path_), status_of(other.path_));
  return kind_ != Kind::file || path_ == other.path_;
}

void Destination::write(std::string_view document) const {
  if (kind_ == Kind::file) {
    replace_file(path_, document);
  } else if (kind_ == Kind::stream) {
    Descriptor stream = open_stream(path_);
    write_all(stream.get(), document);
    stream.close();
  } else {
    write_all(is_standard_output() ? STDOUT_FILENO : STDERR_FILENO, document);
  }
}

std::string write_rescue_file(std::string_view json) {
  TemporaryFile file(fs::temp_directory_path(), "gpumalloc-bench-", ".json");
  file.fill(json);
  return file.keep();
}

}  // namespace gpumalloc::driver
