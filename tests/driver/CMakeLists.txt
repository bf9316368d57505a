gpumalloc_add_driver(gpumalloc-bench-broken gpumalloc_broken_registry)

add_executable(driver_tests
  input_test.cpp
  process.cpp
  program_test.cpp
  report_test.cpp
  service_program_test.cpp
  workloads_test.cpp)
target_link_libraries(driver_tests PRIVATE
  gpumalloc_driver gpumalloc_warnings nlohmann_json::nlohmann_json GTest::gmock GTest::gtest_main)
target_compile_definitions(driver_tests PRIVATE GPUMALLOC_BUILD_DIR="${PROJECT_BINARY_DIR}")
# These tests wait on other processes; optimising them would only lengthen the build.
target_compile_options(driver_tests PRIVATE -O0)
add_dependencies(driver_tests gpumalloc-bench gpumalloc-bench-broken)
if(GPUMALLOC_CUDA)
  add_library(nvtx_injection MODULE nvtx_injection.cpp)
  target_include_directories(nvtx_injection SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_link_libraries(nvtx_injection PRIVATE gpumalloc_warnings)
  add_dependencies(driver_tests nvtx_injection)
  set_source_files_properties(service_program_test.cpp PROPERTIES
    COMPILE_DEFINITIONS GPUMALLOC_NVTX_INJECTION="$<TARGET_FILE:nvtx_injection>")
endif()
gtest_discover_tests(driver_tests PROPERTIES TIMEOUT 120)

add_executable(sweep_tests
  process.cpp
  schedule_test.cpp
  shipped_sweeps_test.cpp
  sweep_file_test.cpp
  sweep_program_test.cpp
  sweep_resume_test.cpp
  sweep_spread_test.cpp)
target_link_libraries(sweep_tests PRIVATE
  gpumalloc_driver gpumalloc_warnings nlohmann_json::nlohmann_json GTest::gmock GTest::gtest_main)
target_compile_definitions(sweep_tests PRIVATE
  GPUMALLOC_BUILD_DIR="${PROJECT_BINARY_DIR}" GPUMALLOC_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(sweep_tests PRIVATE -O0)
add_dependencies(sweep_tests gpumalloc-bench gpumalloc-bench-broken)
gtest_discover_tests(sweep_tests NO_PRETTY_VALUES PROPERTIES TIMEOUT 120)
