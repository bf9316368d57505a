#include "apps/gpumalloc-bench/keeping/growing_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <system_error>

#include "apps/gpumalloc-bench/report/json.hpp"
#include "apps/gpumalloc-bench/support/gzip.hpp"

namespace gpumalloc::driver {

GrowingFile::GrowingFile(Destination& destination, const Results& start)
    : destination_(destination),
      closing_(destination.encode(results_closing)),
      is_empty_(start.records.empty()) {
  std::string bytes = results_json(start);
  bytes.resize(bytes.size() - results_closing.size());
  bytes = destination.encode(bytes);
  end_ = std::ssize(bytes);
  destination.write_encoded(bytes.append(closing_));
  file_ = Descriptor(checked(::open(destination.path().c_str(), O_WRONLY | O_CLOEXEC), "open"));
  destination.take_over();
}

void GrowingFile::append(const Record& record) {
  const std::string line = destination_.encode((is_empty_ ? "" : ",") + line_of(record));
  try {
    write_at_end(line + closing_);
  } catch (const std::system_error&) {
    // Within the old length, this needs no more room.
    checked(::ftruncate(file_.get(), end_ + std::ssize(closing_)), "ftruncate");
    write_at_end(closing_);
    throw;
  }
  end_ += std::ssize(line);
  is_empty_ = false;
}

void GrowingFile::write_at_end(std::string_view text) {
  checked(::lseek(file_.get(), end_, SEEK_SET), "lseek");
  write_all(file_.get(), text);
  checked(::fdatasync(file_.get()), "fdatasync");
}

std::optional<std::string> mend_results(std::string text) {
  if (is_gzip(text)) text = whole_gzip_members(text);
  const std::size_t opening = text.find(results_opening);
  if (opening == std::string::npos) return std::nullopt;
  std::size_t end = opening + results_opening.size();

  // Only the last result can be torn, and then the one before it is whole.
  std::size_t start = text.size();
  for (int tried = 0; tried < 2; ++tried) {
    start = text.rfind(std::string(line_start) + '{', start - 1);
    if (start == std::string::npos || start < end) break;
    std::string_view line = std::string_view(text).substr(start);
    line = line.substr(0, line.find('\n', 1));
    line = line.substr(0, line.rfind('}') + 1);
    if (nlohmann::json::accept(line)) {
      end = start + line.size();
      break;
    }
    if (tried == 1) return std::nullopt;
  }
  // Results that are laid out in another way would be taken for the torn end.
  if (std::ranges::count(std::string_view(text).substr(end), '\n') >
      std::ranges::count(results_closing, '\n') + 1) {
    return std::nullopt;
  }
  text.resize(end);
  return text.append(results_closing);
}

}  // namespace gpumalloc::driver
