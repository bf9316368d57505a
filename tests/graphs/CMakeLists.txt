add_executable(graph_tests fuzz_test.cpp reader_test.cpp rmat_test.cpp)
target_link_libraries(graph_tests PRIVATE
  gpumalloc_bench gpumalloc_warnings ZLIB::ZLIB GTest::gmock GTest::gtest_main)
# The time goes into the reader; optimising the tests would only lengthen the build.
target_compile_options(graph_tests PRIVATE -O0)
gtest_discover_tests(graph_tests PROPERTIES TIMEOUT 120)
