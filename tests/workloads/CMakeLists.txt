gpumalloc_add_tests(workloads-test
  SOURCES filling_test.cpp applications_test.cpp leaks_test.cpp output_test.cpp)
target_link_libraries(workloads-test PRIVATE GTest::gmock)
