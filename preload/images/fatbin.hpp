#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// What programs hand to the driver: a fat binary, a cubin, or PTX. NVIDIA does not document the
// first. Its layout here is that of CUDA 12 and 13.
namespace gpumalloc::preload {

/// One version of a translation unit. It points into the image.
struct Code {
  enum class Kind : std::uint8_t { ptx, cubin, other };
  /// The GPUs beyond `architecture` that PTX runs on: `sm_90`, `sm_100f` and `sm_90a`.
  enum class Reach : std::uint8_t { later, family, none };
  enum class Packing : std::uint8_t { none, lz4, zstd, unknown };

  Kind kind = Kind::other;
  unsigned architecture = 0;  ///< 90 for sm_90. Zero outside a fatbin.
  Reach reach = Reach::later;
  std::string_view ptxas_options;
  std::string_view stored;
  Packing packing = Packing::none;
  std::uint64_t unpacked_bytes = 0;

  [[nodiscard]] bool runs_on(unsigned gpu) const;
  [[nodiscard]] bool is_older_than(const Code& other) const {
    return architecture != other.architecture ? architecture < other.architecture
                                              : reach < other.reach;
  }
  /// Throws std::runtime_error.
  [[nodiscard]] std::string unpack() const;
};

struct Unit {
  std::vector<Code> versions;

  /// The newest of that kind that runs on the GPU, or null.
  [[nodiscard]] const Code* best(Code::Kind kind, unsigned gpu) const;
};

struct Image {
  Unit whole;
  /// What `whole` was linked from, if it has relocatable device code. Otherwise `whole` again.
  std::vector<Unit> parts;
};

/// Throws std::runtime_error.
Image read_image(const void* image);

}  // namespace gpumalloc::preload
