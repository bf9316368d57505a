add_executable(turnstile-test audit.cpp capacity_test.cpp schedules_test.cpp soak_test.cpp)
target_link_libraries(turnstile-test PRIVATE gpumalloc_registry gpumalloc_warnings GTest::gtest_main)
gtest_discover_tests(turnstile-test)
