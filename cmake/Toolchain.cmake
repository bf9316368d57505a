# The languages, the GPU architectures and the warnings.
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()
# Device code is optimised in full either way; on the host, -O3 only makes the build slower.
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

option(GPUMALLOC_DEFER_CUDA "Leave CUDA out until the next `cmake --preset`; for scripts/run.sh" OFF)
mark_as_advanced(GPUMALLOC_DEFER_CUDA)
if(GPUMALLOC_DEFER_CUDA)
  set(GPUMALLOC_CUDA OFF)
else()
  if(NOT DEFINED GPUMALLOC_CUDA)
    include(CheckLanguage)
    check_language(CUDA)
  endif()
  if(CMAKE_CUDA_COMPILER)
    set(cuda_found ON)
  else()
    set(cuda_found OFF)
  endif()
  option(GPUMALLOC_CUDA "Build the CUDA executor" ${cuda_found})
endif()

if(GPUMALLOC_CUDA)
  include(${CMAKE_CURRENT_LIST_DIR}/Cuda.cmake)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
# CMake 3.28 and later would otherwise preprocess every source twice, in search of modules.
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

add_library(gpumalloc_warnings INTERFACE)
target_compile_options(gpumalloc_warnings INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wno-missing-field-initializers>"
  "$<$<COMPILE_LANGUAGE:CUDA>:-lineinfo;--Werror=cross-execution-space-call>")
