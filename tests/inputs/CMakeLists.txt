add_executable(input_tests fuzz_test.cpp graph_test.cpp histogram_test.cpp rmat_test.cpp)
target_link_libraries(input_tests PRIVATE
  gpumalloc_bench gpumalloc_warnings ZLIB::ZLIB GTest::gmock GTest::gtest_main)
# The time goes into the reader; optimising the tests would only lengthen the build.
target_compile_options(input_tests PRIVATE -O0)
gpumalloc_unity_build(input_tests)
gtest_discover_tests(input_tests PROPERTIES TIMEOUT 120)
