# Enables CUDA, for this machine's GPUs unless the user names others.

# Older toolkits lack the types of green contexts.
set(gpumalloc_oldest_cuda 12.4)
# Older GPUs lack atomics with memory orders, and lanes that wait for one another.
set(gpumalloc_oldest_architecture 70)

# Sets `out` to machine code and PTX for each GPU of this machine that `nvcc` can serve.
function(gpumalloc_choose_architectures out nvcc)
  execute_process(COMMAND ${nvcc} --list-gpu-arch OUTPUT_VARIABLE text ERROR_QUIET)
  string(REGEX MATCHALL "[0-9]+" supported "${text}")
  list(SORT supported COMPARE NATURAL)
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
    OUTPUT_VARIABLE text ERROR_QUIET)
  string(REGEX MATCHALL "[^\n]+" capabilities "${text}")
  list(FILTER capabilities INCLUDE REGEX "^[0-9]+\\.[0-9]$")
  list(REMOVE_DUPLICATES capabilities)

  set(chosen "")
  foreach(capability IN LISTS capabilities)
    string(REPLACE "." "" gpu ${capability})
    set(nearest 0)
    foreach(architecture IN LISTS supported)
      if(architecture LESS_EQUAL gpu)
        set(nearest ${architecture})
      endif()
    endforeach()
    if(nearest LESS gpumalloc_oldest_architecture)
      message(WARNING "A GPU of compute capability ${capability} is too old for the benchmark or "
        "for ${nvcc}, and is left out.")
    elseif(nearest EQUAL gpu)
      list(APPEND chosen ${gpu})
    else()
      message(WARNING "A GPU of compute capability ${capability} is too new for ${nvcc}, so its "
        "driver will compile the kernels from PTX.")
      list(APPEND chosen ${nearest}-virtual)
    endif()
  endforeach()
  if(chosen STREQUAL "")
    set(chosen 75-virtual 90-real)
  endif()
  list(REMOVE_DUPLICATES chosen)
  set(${out} ${chosen} PARENT_SCOPE)
endfunction()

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
string(REPLACE "-O3" "-O2" CMAKE_CUDA_FLAGS_RELEASE "${CMAKE_CUDA_FLAGS_RELEASE}")
# A relocatable unit has a device link of its own, which nothing that links it may repeat.
set(CMAKE_CUDA_RESOLVE_DEVICE_SYMBOLS OFF)
find_package(CUDAToolkit REQUIRED)
