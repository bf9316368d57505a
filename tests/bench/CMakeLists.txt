gpumalloc_add_tests(bench_tests
  SOURCES conformance_test.cpp placement_test.cpp statistics_test.cpp trial_test.cpp
  KERNELS population_test.cpp)

# On a GPU the built-in heap needs a process for each check, which the driver provides.
gpumalloc_add_gpu_test(Conformance.EveryBackend gpumalloc-bench verify -a all --executor gpu)
