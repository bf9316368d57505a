#include "preload/runtime/relink.hpp"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <sstream>
#include <stdexcept>
#include <vector>

#include "preload/runtime/cache.hpp"
#include "preload/runtime/driver.hpp"
#include "preload/runtime/report.hpp"

namespace gpumalloc::preload {
namespace {

constexpr unsigned most_registers = 255;

struct JitOptions {
  void add(CUjit_option key, std::uintptr_t value) {
    keys.push_back(key);
    values.push_back(reinterpret_cast<void*>(value));
  }
  [[nodiscard]] unsigned count() const { return static_cast<unsigned>(keys.size()); }

  std::vector<CUjit_option> keys;
  std::vector<void*> values;
};

/// Of those that the unit was compiled with, the two that decide whether it can run, and rightly.
JitOptions options_for(const LinkInput& input, unsigned registers) {
  JitOptions options;
  if (input.kind != Code::Kind::ptx) return options;
  const auto value_of = [&](const std::string& name) {
    const std::size_t at = input.ptxas_options.rfind(name);
    return at == std::string::npos ? "" : input.ptxas_options.substr(at + name.size() + 1);
  };
  if (const auto own = std::strtoul(value_of("-maxrregcount").c_str(), nullptr, 10); own != 0)
    registers = std::min<unsigned>(registers, own);
  if (registers < most_registers) options.add(CU_JIT_MAX_REGISTERS, registers);
  for (const char* name : {"-dlcm", "-def-load-cache", "-flcm", "-force-load-cache"}) {
    if (!value_of(name).starts_with("cg") && !value_of(name).starts_with("cv")) continue;
    // The driver has only this way to keep loads out of L1, which is not coherent.
    options.add(CU_JIT_CACHE_MODE, CU_JIT_CACHE_OPTION_CG);
    break;
  }
  return options;
}

struct LinkError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

std::string link(Rewritten& rewritten, unsigned registers) {
  std::vector<char> log(4096);
  JitOptions logging;
  logging.add(CU_JIT_ERROR_LOG_BUFFER, reinterpret_cast<std::uintptr_t>(log.data()));
  logging.add(CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, log.size() - 1);
  CUlinkState state = nullptr;
  GPUMALLOC_CALL(cuLinkCreate, logging.count(), logging.keys.data(), logging.values.data(), &state);

  CUresult result = CUDA_SUCCESS;
  for (LinkInput& input : rewritten.inputs) {
    const bool is_ptx = input.kind == Code::Kind::ptx;
    JitOptions options = options_for(input, registers);
    result = GPUMALLOC_DRIVER(cuLinkAddData)(
        state, is_ptx ? CU_JIT_INPUT_PTX : CU_JIT_INPUT_CUBIN, input.bytes.data(),
        input.bytes.size() + (is_ptx ? 1 : 0),
        &input == &rewritten.inputs.back() ? "allocator" : "program", options.count(),
        options.keys.data(), options.values.data());
    if (result != CUDA_SUCCESS) break;
  }
  void* start = nullptr;
  std::size_t bytes = 0;
  if (result == CUDA_SUCCESS) result = GPUMALLOC_DRIVER(cuLinkComplete)(state, &start, &bytes);
  std::string cubin(result == CUDA_SUCCESS ? std::string_view(static_cast<char*>(start), bytes)
                                           : "");
  GPUMALLOC_CALL(cuLinkDestroy, state);
  if (result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION) {
    throw std::runtime_error(
        "the driver is older than the toolkit that compiled it or the "
        "allocator, and cannot read the PTX. Update the driver");
  }
  if (result != CUDA_SUCCESS)
    throw LinkError(std::string("the link failed with ") + error_name(result) + ": " + log.data());
  return cubin;
}

/// Compiled apart, a function may take more registers than a kernel that calls it is allowed.
std::string link_within_bounds(Rewritten& rewritten, unsigned registers) {
  try {
    return link(rewritten, registers);
  } catch (const LinkError& error) {
    constexpr std::string_view complaint = "with max regcount of ";
    const std::string_view log = error.what();
    const std::size_t at = log.find(complaint);
    if (at == std::string_view::npos) throw;
    const auto bound = std::strtoul(error.what() + at + complaint.size(), nullptr, 10);
    if (bound == 0 || bound >= registers) throw;
    return link_within_bounds(rewritten, static_cast<unsigned>(bound));
  }
}

/// The linker needs a context, and a library may be loaded before there is one.
std::string link_on(CUdevice device, Rewritten& rewritten, unsigned registers) {
  CUcontext context = nullptr;
  GPUMALLOC_CALL(cuCtxGetCurrent, &context);
  CUdevice ignored = 0;
  if (context != nullptr && GPUMALLOC_DRIVER(cuCtxGetDevice)(&ignored) == CUDA_SUCCESS)
    return link_within_bounds(rewritten, registers);
  GPUMALLOC_CALL(cuDevicePrimaryCtxRetain, &context, device);
  std::string cubin = (InContext(context), link_within_bounds(rewritten, registers));
  GPUMALLOC_CALL(cuDevicePrimaryCtxRelease, device);
  return cubin;
}

/// All that the link depends on.
std::string cache_key(const Image& image, const Settings& settings, const Choice& allocator,
                      unsigned gpu, unsigned registers) {
  int driver = 0;
  GPUMALLOC_CALL(cuDriverGetVersion, &driver);
  std::ostringstream key;
  key << allocator.offer.info.name << ' ' << gpu << ' ' << registers << ' ' << driver;
  for (const std::filesystem::path& file : {settings.library, allocator.file}) {
    key << ' ' << std::filesystem::file_size(file) << ' '
        << std::filesystem::last_write_time(file).time_since_epoch().count();
  }
  key << ' ' << std::hash<std::string_view>()(allocator.offer.fatbin);
  for (const Unit& unit : image.parts) {
    for (const Code::Kind kind : {Code::Kind::ptx, Code::Kind::cubin}) {
      const Code* code = unit.best(kind, gpu);
      if (code != nullptr) key << code->ptxas_options << code->stored.size() << ' ' << code->stored;
      key << '\n';
    }
  }
  return key.str();
}

/// A line for `aligns`, one for each kernel, an empty one, and the cubin.
std::string pack(const Relinked& relinked) {
  std::string bytes = relinked.use.aligns ? "1\n" : "0\n";
  for (const std::string& kernel : relinked.use.kernels) bytes += kernel + '\n';
  return bytes + '\n' + relinked.cubin;
}

Relinked unpack(const std::string& bytes) {
  std::istringstream lines(bytes);
  Relinked relinked;
  std::string line;
  relinked.use.aligns = std::getline(lines, line) && line == "1";
  while (std::getline(lines, line) && !line.empty()) relinked.use.kernels.push_back(line);
  relinked.cubin = bytes.substr(static_cast<std::size_t>(lines.tellg()));
  return relinked;
}

}  // namespace

std::optional<Relinked> relink(const void* image, const Settings& settings,
                               std::optional<unsigned> registers) try {
  if (!settings.allocator) return std::nullopt;
  const CUdevice device = current_device();
  const unsigned gpu = architecture_of(device);
  const Image read = read_image(image);
  if (!uses_heap(read, gpu)) return std::nullopt;

  const auto start = std::chrono::steady_clock::now();
  const unsigned limit =
      std::min(registers.value_or(most_registers), settings.registers.value_or(most_registers));
  const Cache cache(settings.cache);
  const std::string key = cache_key(read, settings, *settings.allocator, gpu, limit);
  if (const std::optional<std::string> kept = cache.get(key)) return unpack(*kept);

  Rewritten rewritten = rewrite(read, settings.allocator->code(), gpu);
  Relinked relinked{link_on(device, rewritten, limit), std::move(rewritten.use)};
  cache.put(key, pack(relinked));
  relinked.seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return relinked;
} catch (const std::exception& error) {
  throw std::runtime_error(std::string("cannot relink a module: ") + error.what());
}

}  // namespace gpumalloc::preload
