if(NOT TARGET gpumalloc_allocator_scatter)
  return()
endif()
add_executable(scatter-test subject.cpp design_test.cpp schedules_test.cpp)
target_link_libraries(scatter-test PRIVATE gpumalloc_registry gpumalloc_warnings GTest::gtest_main)
# The time goes into the backend's own unit; optimising the tests would only lengthen the build.
target_compile_options(scatter-test PRIVATE -O0)
gpumalloc_unity_build(scatter-test)
gtest_discover_tests(scatter-test PROPERTIES TIMEOUT 120)
