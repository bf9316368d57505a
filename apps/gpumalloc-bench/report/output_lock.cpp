#include "apps/gpumalloc-bench/report/output_lock.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <system_error>

#include "apps/gpumalloc-bench/support/errors.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

std::filesystem::path lock_path(const std::filesystem::path& output) {
  return output.parent_path() / formatted(".{}.lock", output.filename().string());
}

}  // namespace

OutputLock::OutputLock(std::string_view flag, const std::filesystem::path& output)
    : path_(lock_path(output)) {
  try {
    // Its last holder may remove the file between our opening and our locking it.
    do {
      file_ = Descriptor(
          checked(::open(path_.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666), "open"));
      if (!try_to_lock()) {
        throw UsageError(
            flag, formatted("another command is writing '{}'; wait for it, or give another path",
                            output.string()));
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
  // Clusters mount some file systems without locks. Two writers then set each other's files aside.
  if (result < 0 && (errno == ENOLCK || errno == ENOSYS || errno == ENOTSUP)) return true;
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
