#pragma once

#include <memory>
#include <streambuf>
#include <string>
#include "apps/gpumalloc-bench/results/json.hpp"

struct gzFile_s;

namespace gpumalloc::driver {

/// The bytes of a JSON file, plain or gzipped, for the parser. Throws BadValue if they cannot be
/// read.
class FileBytes final : public std::streambuf {
 public:
  explicit FileBytes(const std::string& path);

  /// At the start of a list, takes its leading decimals away from the parser. Samples are most of a
  /// file, and the parser takes five times as long over them.
  void take_decimals(Json::array_t& list);
  /// Once the parser has stopped, with this `complaint` or none: why the bytes are not JSON.
  std::string damage(std::string_view complaint);

 private:
  int_type underflow() override;
  void count_lines();

  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::string buffer_;  ///< A zero follows the bytes.
  std::size_t line_ = 1;
  std::size_t column_ = 0;
};

}  // namespace gpumalloc::driver
