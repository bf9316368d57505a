gpumalloc_add_tests(simt_tests SOURCES scheduler_test.cpp KERNELS primitives_test.cpp)
