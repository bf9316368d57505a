#include "apps/gpumalloc-bench/report/output_lock.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <system_error>

#include "apps/gpumalloc-bench/support/console.hpp"
#include "apps/gpumalloc-bench/support/errors.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

std::filesystem::path lock_path(const std::filesystem::path& output) {
  return output.parent_path() / formatted(".{}.lock", output.filename().string());
}

}  // namespace

bool is_locked(const std::filesystem::path& output) {
  const int opened =
      ::open(lock_path(output).c_str(), O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
  if (opened < 0) return false;
  const Descriptor file(opened);
  struct flock whole{};
  whole.l_type = F_RDLCK;
  return ::fcntl(file.get(), F_GETLK, &whole) == 0 && whole.l_type != F_UNLCK;
}

void refuse_if_locked(std::string_view flag, const std::filesystem::path& output) {
  if (is_locked(output))
    throw UsageError(flag, formatted("a sweep is writing '{}'", output.string()));
}

OutputLock::OutputLock(std::string_view flag, const std::filesystem::path& output)
    : path_(lock_path(output)) {
  try {
    // Its last holder may remove the file between our opening and our locking it.
    do {
      file_ = Descriptor(
          checked(::open(path_.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666), "open"));
      if (!try_to_lock()) {
        throw UsageError(flag, formatted("another sweep is writing '{}'", output.string()));
      }
    } while (!is_in_place());
  } catch (const std::system_error& error) {
    throw UsageError(flag,
                     formatted("cannot lock '{}': {}", path_.string(), error.code().message()));
  }
}

OutputLock::~OutputLock() { ::unlink(path_.c_str()); }

/// A record lock, since a worker does not inherit that, and NFS passes it to the server.
bool OutputLock::try_to_lock() {
  struct flock whole{};
  whole.l_type = F_WRLCK;
  const int result = ::fcntl(file_.get(), F_SETLK, &whole);
  if (result < 0 && (errno == EAGAIN || errno == EACCES)) return false;
  // Clusters mount some file systems without locks.
  if (result < 0 && (errno == ENOLCK || errno == ENOSYS || errno == ENOTSUP)) {
    notify("this file system has no locks, so take care that no other sweep has the same output");
    return true;
  }
  checked(result, "fcntl");
  return true;
}

bool OutputLock::is_in_place() const {
  struct stat held{};
  struct stat named{};
  checked(::fstat(file_.get(), &held), "fstat");
  const int result = ::stat(path_.c_str(), &named);
  if (result < 0 && errno == ENOENT) return false;
  checked(result, "stat");
  return held.st_ino == named.st_ino;
}

}  // namespace gpumalloc::driver
