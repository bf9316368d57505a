gpumalloc_add_tests(simt_tests SOURCES queue_test.cpp scheduler_test.cpp KERNELS primitives_test.cpp)
