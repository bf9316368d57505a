# Enables CUDA, for this machine's GPUs unless the user names others.
include(${CMAKE_CURRENT_LIST_DIR}/Architectures.cmake)

# Older toolkits lack the types of green contexts.
set(gpumalloc_oldest_cuda 12.4)

if(DEFINED CMAKE_CUDA_ARCHITECTURES OR DEFINED ENV{CUDAARCHS})
  enable_language(CUDA)
else()
  # Only until nvcc has been found, and can be asked. CMake would otherwise cache nvcc's default.
  set(CMAKE_CUDA_ARCHITECTURES 75-virtual)
  enable_language(CUDA)
  unset(CMAKE_CUDA_ARCHITECTURES)
endif()
if(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS gpumalloc_oldest_cuda)
  message(FATAL_ERROR "${CMAKE_CUDA_COMPILER} is of CUDA ${CMAKE_CUDA_COMPILER_VERSION}, and the "
    "benchmark needs ${gpumalloc_oldest_cuda} or later. Put a newer nvcc on the PATH and remove the "
    "build folder, or build only the CPU executor with -DGPUMALLOC_CUDA=OFF.")
endif()
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  gpumalloc_choose_architectures(architectures ${CMAKE_CUDA_COMPILER})
  set(CMAKE_CUDA_ARCHITECTURES ${architectures} CACHE STRING "The GPUs to compile for")
endif()

# Debian 12's CMake 3.25.1 does not know that nvcc has C++20.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_STANDARD_REQUIRED ON)
set(CMAKE_CUDA_EXTENSIONS OFF)
# nvcc's own -O is only for the host too, but no later option could lower it without a warning.
string(REPLACE "-O3" "-Xcompiler=-O2" CMAKE_CUDA_FLAGS_RELEASE "${CMAKE_CUDA_FLAGS_RELEASE}")
# A relocatable unit has a device link of its own, which nothing that links it may repeat.
set(CMAKE_CUDA_RESOLVE_DEVICE_SYMBOLS OFF)
# CMake would otherwise prefer another toolkit's runtime in /usr/lib to the one beside nvcc.
list(PREPEND CMAKE_LIBRARY_PATH ${CMAKE_CUDA_HOST_IMPLICIT_LINK_DIRECTORIES})
find_package(CUDAToolkit REQUIRED)
