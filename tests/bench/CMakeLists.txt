gpumalloc_add_tests(bench_tests
  SOURCES conformance_test.cpp placement_test.cpp statistics_test.cpp trial_test.cpp
  KERNELS population_test.cpp)

# On a GPU the built-in heap needs a process for each check, which the driver provides.
if(GPUMALLOC_CUDA)
  add_test(NAME Conformance.EveryBackend/gpu COMMAND gpumalloc-bench verify -a all --executor gpu)
  set_tests_properties(Conformance.EveryBackend/gpu PROPERTIES
    SKIP_REGULAR_EXPRESSION "no usable GPU" RUN_SERIAL ON TIMEOUT 900)
endif()
