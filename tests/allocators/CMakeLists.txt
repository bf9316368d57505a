gpumalloc_add_tests(allocator_tests
  SOURCES backends_test.cpp size_classes_test.cpp
  KERNELS debr_test.cpp modes_test.cpp)
