gpumalloc_add_driver(gpumalloc-bench-broken gpumalloc_broken_registry)

add_executable(driver_tests
  process.cpp
  cli/program_test.cpp
  cli/service_program_test.cpp
  cli/shipped_sweeps_test.cpp
  cli/sweep_file_test.cpp
  cli/sweep_program_test.cpp
  output/results_test.cpp
  plan/grid_test.cpp
  plan/workloads_test.cpp
  run/sweep_resume_test.cpp
  run/sweep_spread_test.cpp
  run/task_list_test.cpp)
gpumalloc_unity_build(driver_tests)
target_link_libraries(driver_tests PRIVATE
  gpumalloc_driver gpumalloc_warnings GTest::gmock GTest::gtest_main)
target_compile_definitions(driver_tests PRIVATE
  GPUMALLOC_BUILD_DIR="${PROJECT_BINARY_DIR}" GPUMALLOC_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# These tests wait on other processes; optimising them would only lengthen the build.
target_compile_options(driver_tests PRIVATE -O0)
add_dependencies(driver_tests gpumalloc-bench gpumalloc-bench-broken)
if(GPUMALLOC_CUDA)
  add_library(nvtx_injection MODULE nvtx_injection.cpp)
  target_include_directories(nvtx_injection SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_link_libraries(nvtx_injection PRIVATE gpumalloc_warnings)
  add_dependencies(driver_tests nvtx_injection)
  target_compile_definitions(driver_tests PRIVATE
    GPUMALLOC_NVTX_INJECTION="$<TARGET_FILE:nvtx_injection>")
endif()
gtest_discover_tests(driver_tests NO_PRETTY_VALUES PROPERTIES TIMEOUT 120)
