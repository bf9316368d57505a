add_executable(ouroboros-test capacity_test.cpp schedules_test.cpp semaphore_test.cpp
  stragglers_test.cpp variants.cpp)
target_link_libraries(ouroboros-test PRIVATE gpumalloc_conformance gpumalloc_warnings GTest::gtest_main)
gpumalloc_unity_build(ouroboros-test)
gtest_discover_tests(ouroboros-test NO_PRETTY_VALUES PROPERTIES TIMEOUT 120)
