#include "apps/gpumalloc-bench/report/destination.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <optional>
#include <system_error>
#include <utility>

#include "apps/gpumalloc-bench/support/console.hpp"
#include "apps/gpumalloc-bench/support/errors.hpp"
#include "apps/gpumalloc-bench/support/gzip.hpp"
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

bool holds(const fs::path& path, std::string_view bytes) {
  if (fs::file_size(path) != bytes.size()) return false;
  std::ifstream file(path, std::ios::binary);
  return std::equal(bytes.begin(), bytes.end(), std::istreambuf_iterator<char>(file), {});
}

/// Gives a file the first free name of `NAME.~1~`, `NAME.~2~` and so on. Where the file system has
/// links it keeps its old name too, so that this is never missing.
fs::path set_aside(const fs::path& path) {
  for (std::size_t number = 1;; ++number) {
    fs::path name = formatted("{}.~{}~", path.string(), number);
    if (::link(path.c_str(), name.c_str()) == 0) return name;
    if (fs::exists(fs::symlink_status(name))) continue;
    fs::rename(path, name);
    return name;
  }
}

}  // namespace

Destination::Destination(std::string_view flag, const std::string& path)
    : path_(path), name_(path) {
  if (path == "-") return;
  if (path.empty()) throw UsageError(flag, "the path is empty");
  if (path.starts_with('-')) {
    throw UsageError(flag, formatted("needs a path, and '{}' looks like an option", path));
  }
  const std::string ending = lower_case(path_.extension().string());
  is_gzipped_ = ending == ".gz";
  // Readers such as pandas go by the name.
  constexpr std::array archives{".7z", ".bz2", ".lz4", ".tar", ".tgz", ".xz", ".zip", ".zst"};
  if (std::ranges::count(archives, ending) > 0 || lower_case(path).ends_with(".tar.gz")) {
    throw UsageError(flag, formatted("'{}' names a kind of archive that cannot be written; for "
                                     "gzip, add .gz to a plain name",
                                     path));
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

void Destination::take_over() { taken_over_ = status_of(path_); }

std::string Destination::encode(std::string_view text) const {
  return is_gzipped_ ? gzip_member(text) : std::string(text);
}

void Destination::write(std::string_view document) const {
  // A large document is not copied for nothing.
  write_encoded(is_gzipped_ ? encode(document) : document);
}

void Destination::write_encoded(std::string_view bytes) const {
  if (kind_ == Kind::file) {
    replace_file(bytes);
  } else if (kind_ == Kind::stream) {
    Descriptor stream = open_stream(path_);
    write_all(stream.get(), bytes);
    stream.close();
  } else {
    write_all(is_standard_output() ? STDOUT_FILENO : STDERR_FILENO, bytes);
  }
}

void Destination::replace_file(std::string_view bytes) const {
  TemporaryFile temporary = temporary_beside(path_);
  temporary.fill(bytes);
  // Some file systems have no permissions, which is no reason to lose the results.
  const int result = ::chmod(temporary.path().c_str(), permissions_for(path_));
  if (result < 0 && errno != EPERM && errno != ENOTSUP) checked(result, "chmod");

  const std::optional<FileStatus> earlier = status_of(path_);
  if (earlier && earlier->st_size > 0 && !is_same_file(earlier, taken_over_) &&
      !holds(path_, bytes)) {
    notify(formatted("the earlier '{}' is kept as '{}'", name_, set_aside(path_).string()));
  }
  fs::rename(temporary.path(), path_);
  temporary.keep();
}

std::string write_rescue_file(std::string_view json) {
  TemporaryFile file(fs::temp_directory_path(), "gpumalloc-bench-", ".json");
  file.fill(json);
  return file.keep();
}

}  // namespace gpumalloc::driver
