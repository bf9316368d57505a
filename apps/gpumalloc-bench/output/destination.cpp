#include "apps/gpumalloc-bench/output/destination.hpp"

#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <system_error>
#include <utility>

#include "apps/gpumalloc-bench/support/errors.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

namespace fs = std::filesystem;
using FileStatus = struct stat;

/// A new file, which is removed again unless it is kept.
class TemporaryFile {
 public:
  TemporaryFile(const fs::path& directory, std::string_view prefix, std::string_view suffix)
      : path_(directory / fmt::format("{}XXXXXX{}", prefix, suffix)),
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
    fs::path name = fmt::format("{}.~{}~", path.string(), number);
    if (::link(path.c_str(), name.c_str()) == 0) return name;
    if (fs::exists(fs::symlink_status(name))) continue;
    fs::rename(path, name);
    return name;
  }
}

/// A gzip file is a row of members, which readers join. zlib counts in 32 bits.
std::string gzip(std::string_view text) {
  constexpr int gzip_window_bits = MAX_WBITS + 16;
  constexpr int usual_memory_level = 8;
  const std::string_view piece = text.substr(0, std::size_t{1} << 30);
  z_stream stream{.next_in = reinterpret_cast<const Bytef*>(piece.data()),
                  .avail_in = static_cast<uInt>(piece.size())};
  if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, gzip_window_bits, usual_memory_level,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  std::string bytes(deflateBound(&stream, piece.size()), '\0');
  stream.next_out = reinterpret_cast<Bytef*>(bytes.data());
  stream.avail_out = static_cast<uInt>(bytes.size());
  const int status = deflate(&stream, Z_FINISH);
  bytes.resize(stream.total_out);
  if (deflateEnd(&stream) != Z_OK || status != Z_STREAM_END) throw std::bad_alloc();
  return piece.size() < text.size() ? bytes + gzip(text.substr(piece.size())) : bytes;
}

/// A record lock, since a worker does not inherit that, and NFS passes it to the server.
bool try_to_lock(const Descriptor& file) {
  struct flock whole{.l_type = F_WRLCK};
  const int result = ::fcntl(file.get(), F_SETLK, &whole);
  if (result < 0 && (errno == EAGAIN || errno == EACCES)) return false;
  // Clusters mount some file systems without locks. Two writers then set each other's files aside.
  if (result < 0 && (errno == ENOLCK || errno == ENOSYS || errno == ENOTSUP)) return true;
  checked(result, "fcntl");
  return true;
}

}  // namespace

Destination::Destination(const OutputRequest& request) : request_(request), path_(request.path) {
  const auto& [format, flag, path] = request;
  if (path == "-") return;
  if (path.empty()) throw UsageError(flag, "the path is empty");
  if (path.starts_with('-'))
    throw UsageError(flag, fmt::format("needs a path, and '{}' looks like an option", path));
  // Readers such as pandas go by the name.
  for (const char* archive :
       {".7z", ".bz2", ".lz4", ".tar", ".tar.gz", ".tgz", ".xz", ".zip", ".zst"}) {
    if (!lower_case(path).ends_with(archive)) continue;
    throw UsageError(flag, fmt::format("'{}' names a kind of archive that cannot be written; for "
                                       "gzip, add .gz to a plain name",
                                       path));
  }
  try {
    examine();
  } catch (const std::system_error& error) {
    throw UsageError(failure(error).what());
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

std::string Destination::encode(std::string text) const {
  return lower_case(request_.path).ends_with(".gz") ? gzip(text) : std::move(text);
}

std::system_error Destination::failure(const std::system_error& cause) const {
  return {cause.code(), fmt::format("{}: cannot write '{}'", request_.flag, request_.path)};
}

void Destination::write(std::string document) const try {
  const std::string bytes = encode(std::move(document));
  if (kind_ == Kind::file) {
    replace_file(bytes);
  } else if (kind_ == Kind::stream) {
    Descriptor stream = open_stream(path_);
    write_all(stream.get(), bytes);
    stream.close();
  } else {
    write_all(is_standard_output() ? STDOUT_FILENO : STDERR_FILENO, bytes);
  }
} catch (const std::system_error& error) {
  // The reader has seen enough, as `head` has.
  if (is_standard_output() && error.code() == std::errc::broken_pipe) return;
  throw failure(error);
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
    notify(
        fmt::format("the earlier '{}' is kept as '{}'", request_.path, set_aside(path_).string()));
  }
  fs::rename(temporary.path(), path_);
  temporary.keep();
}

void Destination::start(std::string body, std::string_view ending) try {
  ending_ = encode(std::string(ending));
  replace_file(encode(std::move(body)) + ending_);
  growing_ = open_stream(path_);
  take_over();
} catch (const std::system_error& error) {
  throw failure(error);
}

void Destination::append(std::string text) {
  const off_t size = checked(::lseek(growing_.get(), 0, SEEK_END), "lseek");
  const auto write_over_ending = [&](const std::string& bytes) {
    checked(::lseek(growing_.get(), size - std::ssize(ending_), SEEK_SET), "lseek");
    write_all(growing_.get(), bytes + ending_);
    checked(::fdatasync(growing_.get()), "fdatasync");
  };
  try {
    write_over_ending(encode(std::move(text)));
  } catch (const std::system_error& error) {
    // Within the old length, this needs no more room.
    checked(::ftruncate(growing_.get(), size), "ftruncate");
    write_over_ending("");
    throw failure(error);
  }
}

OutputLock::OutputLock(const Destination& output)
    : path_(output.path().parent_path() /
            fmt::format(".{}.lock", output.path().filename().string())) {
  try {
    // Its last holder may remove the file between our opening and our locking it.
    for (std::optional<FileStatus> named; !named || !is_open_as(*named, file_.get());
         named = status_of(path_)) {
      file_ = Descriptor(
          checked(::open(path_.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666), "open"));
      if (try_to_lock(file_)) continue;
      throw UsageError(
          output.request().flag,
          fmt::format("another command is writing '{}'; wait for it, or give another path",
                      output.path().string()));
    }
  } catch (const std::system_error& error) {
    throw UsageError(output.request().flag,
                     fmt::format("cannot lock '{}': {}", path_.string(), error.code().message()));
  }
}

OutputLock::~OutputLock() { ::unlink(path_.c_str()); }

std::string write_rescue_file(std::string_view json) {
  TemporaryFile file(fs::temp_directory_path(), "gpumalloc-bench-", ".json");
  file.fill(json);
  return file.keep();
}

}  // namespace gpumalloc::driver
