gpumalloc_add_tests(reclaim_tests SOURCES workload_test.cpp KERNELS reclaimer_test.cpp)

if(TARGET gpumalloc_allocator_turnstile)
  add_test(NAME Reclaim.TheDriverReportsFreeingAtOnceAsCorrupt
    COMMAND gpumalloc-bench --executor cpu -a turnstile -w reclaim --reclaimer at-once --samples 1)
  set_tests_properties(Reclaim.TheDriverReportsFreeingAtOnceAsCorrupt PROPERTIES
    PASS_REGULAR_EXPRESSION "corrupt: [^\n]* freed or reused under them" TIMEOUT 120)
endif()
