#include "apps/gpumalloc-bench/support/gzip.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <memory>
#include <new>

namespace gpumalloc::driver {
namespace {

constexpr int gzip_window_bits = MAX_WBITS + 16;
constexpr int usual_memory_level = 8;
/// zlib counts in 32 bits, so it is fed in pieces.
constexpr std::size_t piece_bytes = std::size_t{1} << 16;

/// Calls `step` until it ends or fails, and takes from `input` what it read. True if it ended.
template <class Step>
bool pump(z_stream& stream, std::string_view& input, std::string& output, const Step& step) {
  std::string buffer(piece_bytes, '\0');
  int status = Z_OK;
  while (status == Z_OK) {
    const std::size_t offered = std::min(input.size(), piece_bytes);
    stream.next_in = reinterpret_cast<const Bytef*>(input.data());
    stream.avail_in = static_cast<uInt>(offered);
    stream.next_out = reinterpret_cast<Bytef*>(buffer.data());
    stream.avail_out = piece_bytes;
    status = step(offered == input.size());
    input.remove_prefix(offered - stream.avail_in);
    output.append(buffer, 0, piece_bytes - stream.avail_out);
  }
  if (status == Z_MEM_ERROR) throw std::bad_alloc();
  return status == Z_STREAM_END;
}

}  // namespace

std::string gzip_member(std::string_view text) {
  z_stream stream{};
  if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, gzip_window_bits, usual_memory_level,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  const std::unique_ptr<z_stream, int (*)(z_streamp)> guard(&stream, deflateEnd);
  std::string bytes;
  pump(stream, text, bytes,
       [&](bool is_last) { return deflate(&stream, is_last ? Z_FINISH : Z_NO_FLUSH); });
  return bytes;
}

bool is_gzip(std::string_view bytes) { return bytes.starts_with("\x1f\x8b"); }

std::string whole_gzip_members(std::string_view bytes) {
  z_stream stream{};
  if (inflateInit2(&stream, gzip_window_bits) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_streamp)> guard(&stream, inflateEnd);
  std::string text;
  std::size_t whole = 0;
  while (pump(stream, bytes, text, [&](bool) { return inflate(&stream, Z_NO_FLUSH); })) {
    whole = text.size();
    inflateReset(&stream);
  }
  text.resize(whole);
  return text;
}

}  // namespace gpumalloc::driver
