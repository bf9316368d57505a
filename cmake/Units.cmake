# How sources become translation units. A small file costs little more than its headers, so those of
# one target are compiled together, and the names in their anonymous namespaces must differ.
option(GPUMALLOC_UNITY_BUILD "Compile each target's sources together" ON)

# With Make, a library would otherwise wait for those that it links, and leave cores idle.
set(CMAKE_OPTIMIZE_DEPENDENCIES ON)

# For a unit whose host code is mostly the CPU executor's copies of kernels. That executor spends its
# time in the scheduler, so more optimisation would only lengthen the build.
set(gpumalloc_light_host_code
  "$<$<CONFIG:Release>:$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=>-O1>")

# gpumalloc_unity_build(target [most files in a unit])
function(gpumalloc_unity_build target)
  list(APPEND ARGN 0)
  list(GET ARGN 0 size)
  set_target_properties(${target} PROPERTIES
    UNITY_BUILD ${GPUMALLOC_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE ${size})
endfunction()

# Adds sources that hold kernels, which nvcc compiles if the build has CUDA.
function(gpumalloc_kernel_sources target)
  set(sources ${ARGN})
  # CMake has no unity build of CUDA before 3.31.
  if(GPUMALLOC_CUDA AND GPUMALLOC_UNITY_BUILD AND ARGC GREATER 2)
    list(TRANSFORM sources REPLACE ".+" "#include \"${CMAKE_CURRENT_SOURCE_DIR}/\\0\"\n")
    list(JOIN sources "" includes)
    set(sources ${CMAKE_CURRENT_BINARY_DIR}/units/${target}_kernels.cpp)
    file(CONFIGURE OUTPUT ${sources} CONTENT "@includes@" @ONLY)
  endif()
  target_sources(${target} PRIVATE ${sources})
  if(GPUMALLOC_CUDA)
    set_source_files_properties(${sources} PROPERTIES LANGUAGE CUDA SKIP_UNITY_BUILD_INCLUSION ON)
  endif()
endfunction()
