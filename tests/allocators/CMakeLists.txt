gpumalloc_add_tests(allocator_tests
  SOURCES backends_test.cpp size_classes_test.cpp
  KERNELS callbacks_test.cpp debr_test.cpp groups_test.cpp modes_test.cpp service_test.cpp
    two_heaps_test.cpp)
