add_library(gpumalloc_test_support STATIC fixtures.cpp)
target_link_libraries(gpumalloc_test_support
  PUBLIC gpumalloc_broken_registry gpumalloc_warnings GTest::gtest_main)
target_compile_definitions(gpumalloc_test_support PRIVATE
  GPUMALLOC_HAS_CUDA=$<IF:$<BOOL:${GPUMALLOC_CUDA}>,true,false>)
# The time goes into the libraries under test; optimising the tests would only lengthen the build.
target_compile_options(gpumalloc_test_support PUBLIC $<$<COMPILE_LANGUAGE:CXX>:-O0>)

# gpumalloc_add_tests(name [SOURCES file...] [KERNELS file...])
function(gpumalloc_add_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;KERNELS")
  add_executable(${name} ${arg_SOURCES})
  gpumalloc_kernel_sources(${name} ${arg_KERNELS})
  target_link_libraries(${name} PRIVATE gpumalloc_test_support)
  gpumalloc_unity_build(${name})
  gtest_discover_tests(${name} NO_PRETTY_VALUES PROPERTIES TIMEOUT 300)
endfunction()

add_executable(on-gpu on_gpu.cpp)
target_link_libraries(on-gpu PRIVATE gpumalloc_simt gpumalloc_warnings)

# gpumalloc_add_gpu_test(name target argument...)
function(gpumalloc_add_gpu_test name target)
  if(GPUMALLOC_CUDA)
    add_test(NAME ${name}/gpu COMMAND on-gpu $<TARGET_FILE:${target}> ${ARGN})
    set_tests_properties(${name}/gpu PROPERTIES SKIP_RETURN_CODE 77 RUN_SERIAL ON TIMEOUT 900)
  endif()
endfunction()

# An empty CUDA_VISIBLE_DEVICES hides any GPU.
add_test(NAME Support.AMissingGpuFailsWhereOneIsRequired
  COMMAND on-gpu $<TARGET_FILE:gpumalloc-bench> verify -a bump --executor gpu)
set_tests_properties(Support.AMissingGpuFailsWhereOneIsRequired PROPERTIES
  ENVIRONMENT "GPUMALLOC_REQUIRE_GPU=1;CUDA_VISIBLE_DEVICES=" PASS_REGULAR_EXPRESSION "no usable GPU")
