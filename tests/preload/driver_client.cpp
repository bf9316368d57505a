// A program that calls the driver as its arguments say, such as `load=a.fatbin allocate=kernel`.
#include <cuda.h>
#include <dlfcn.h>
#include <fatbinary_section.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <functional>
#include <map>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

namespace {

/// `linked`, `dlsym`, or `lookup` as the runtime does.
std::string route = "lookup";
CUlibrary library = nullptr;

template <class Function>
Function* find(Function* linked, const char* base_name, const char* name) {
  if (route == "linked") return linked;
  void* driver = ::dlopen("libcuda.so.1", RTLD_NOW);
  void* found = ::dlsym(driver, name);
  if (route == "lookup") {
    const auto first =
        reinterpret_cast<decltype(&cuGetProcAddress)>(::dlsym(driver, "cuGetProcAddress_v2"));
    first("cuGetProcAddress", &found, 12000, 0, nullptr);
    reinterpret_cast<decltype(first)>(found)(base_name, &found, 12000, 0, nullptr);
  }
  return reinterpret_cast<Function*>(found);
}

void check(CUresult result) {
  if (result != CUDA_SUCCESS) std::printf("error %d\n", result);
}

#define QUOTE(name) #name
#define CALL(name, ...) check(find(&(name), #name, QUOTE(name))(__VA_ARGS__))

/// It is never freed, as an image in a program's file is not.
const char* contents(const std::string& path) {
  return (new std::string((std::ostringstream() << std::ifstream(path).rdbuf()).str()))->c_str();
}

CUmodule* as_module() { return reinterpret_cast<CUmodule*>(&library); }

void load_image(const void* image) {
  CALL(cuLibraryLoadData, &library, image, nullptr, nullptr, 0, nullptr, nullptr, 0);
}

/// The linked fat binary and then its parts, with commas.
void load_wrapper(const std::string& paths) {
  auto& fatbins = *new std::vector<const void*>;
  std::istringstream list(paths);
  for (std::string path; std::getline(list, path, ',');) fatbins.push_back(contents(path));
  const int version = fatbins.size() > 1 ? FATBINC_LINK_VERSION : FATBINC_VERSION;
  fatbins.push_back(nullptr);
  const __fatBinC_Wrapper_t wrapper{FATBINC_MAGIC, version,
                                    static_cast<const unsigned long long*>(fatbins[0]),
                                    static_cast<void*>(&fatbins[1])};
  load_image(&wrapper);
}

CUfunction kernel(const std::string& name) {
  CUkernel found = nullptr;
  check(cuLibraryGetKernel(&found, library, name.c_str()));
  return reinterpret_cast<CUfunction>(found);
}

void launch(std::string action, const std::string& name) {
  void* argument = action.data();
  CALL(cuLaunchKernel, kernel(name), 1, 1, 1, 1, 1, 1, 0, nullptr, &argument, nullptr);
}

void use_device(const std::string& index) {
  CUcontext context = nullptr;
  check(cuDevicePrimaryCtxRetain(&context, std::stoi(index)));
  check(cuCtxPushCurrent(context));
}

void launch_from_threads(const std::string& name) {
  std::vector<std::jthread> threads;
  threads.reserve(8);
  for (int each = 0; each < 8; ++each) {
    threads.emplace_back([&] {
      use_device("0");
      launch("allocate", name);
    });
  }
}

void print_limit() {
  std::size_t bytes = 0;
  CALL(cuCtxGetLimit, &bytes, CU_LIMIT_MALLOC_HEAP_SIZE);
  std::printf("limit %zu MiB\n", bytes >> 20);
}

/// The next after this program is the preloaded library, and the next after that has no such name.
void print_next() {
  std::puts(::dlsym(RTLD_NEXT, "gpumalloc_list_allocators") != nullptr ? "found" : "missed");
}

}  // namespace

int main(int argc, char** argv) {
  using Text = const std::string&;
  std::string action = "allocate";
  void* argument = action.data();
  const CUlaunchConfig config{};
  const std::map<std::string, std::function<void(Text)>> steps{
      {"route", [](Text name) { route = name; }},
      {"init", [](Text) { CALL(cuInit, 0); }},
      {"device", use_device},
      {"reset", [](Text index) { CALL(cuDevicePrimaryCtxReset, std::stoi(index)); }},
      {"limit",
       [](Text mib) { CALL(cuCtxSetLimit, CU_LIMIT_MALLOC_HEAP_SIZE, std::stoull(mib) << 20); }},
      {"print-limit", [](Text) { print_limit(); }},
      {"print-next", [](Text) { print_next(); }},
      {"load", [](Text path) { load_image(contents(path)); }},
      {"load-wrapper", load_wrapper},
      {"load-file",
       [](Text path) {
         CALL(cuLibraryLoadFromFile, &library, path.c_str(), nullptr, nullptr, 0, nullptr, nullptr,
              0);
       }},
      {"module", [](Text path) { CALL(cuModuleLoadData, as_module(), contents(path)); }},
      {"module-ex",
       [](Text path) {
         CALL(cuModuleLoadDataEx, as_module(), contents(path), 0, nullptr, nullptr);
       }},
      {"module-fatbin",
       [](Text path) { CALL(cuModuleLoadFatBinary, as_module(), contents(path)); }},
      {"module-file", [](Text path) { CALL(cuModuleLoad, as_module(), path.c_str()); }},
      {"unload", [](Text) { CALL(cuLibraryUnload, library); }},
      {"launch-ex",
       [&](Text name) { CALL(cuLaunchKernelEx, &config, kernel(name), &argument, nullptr); }},
      {"cooperative",
       [&](Text name) {
         CALL(cuLaunchCooperativeKernel, kernel(name), 1, 1, 1, 1, 1, 1, 0, nullptr, &argument);
       }},
      {"graph",
       [](Text name) {
         CALL(cuGraphLaunch, reinterpret_cast<CUgraphExec>(kernel(name)), nullptr);
       }},
      {"capture",
       [](Text) { check(cuStreamBeginCapture(nullptr, CU_STREAM_CAPTURE_MODE_GLOBAL)); }},
      {"end-capture", [](Text) { check(cuStreamEndCapture(nullptr, nullptr)); }},
      {"at-exit", [](Text) { std::atexit([] { launch("allocate", "take"); }); }},
      {"threads", launch_from_threads},
      {"print", [](Text text) { std::puts(text.c_str()); }},
      {"exit", [](Text code) { std::exit(std::stoi(code)); }},
      {"leave", [](Text code) { ::_exit(std::stoi(code)); }},
      {"abort", [](Text) { std::abort(); }}};
  for (const std::string& word : std::vector<std::string>(argv + 1, argv + argc)) {
    const std::string step = word.substr(0, word.find('='));
    const std::string value = word.substr(std::min(step.size() + 1, word.size()));
    if (steps.contains(step)) {
      steps.at(step)(value);
    } else {
      launch(step, value);
    }
  }
}
