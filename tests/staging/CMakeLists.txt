gpumalloc_add_tests(staging_tests SOURCES mirror_test.cpp programs_test.cpp workload_test.cpp)
