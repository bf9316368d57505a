gpumalloc_add_tests(reclaim_tests SOURCES workload_test.cpp KERNELS reclaimer_test.cpp)

if(TARGET gpumalloc_allocator_turnstile)
  add_test(NAME Reclaim.TheDriverReportsFreeingAtOnceAsCorrupt
    COMMAND gpumalloc-bench --executor cpu -a turnstile -w reclaim --reclaimer at-once --samples 1)
  set_tests_properties(Reclaim.TheDriverReportsFreeingAtOnceAsCorrupt PROPERTIES
    PASS_REGULAR_EXPRESSION "corrupt: [^\n]* freed or reused under them" TIMEOUT 120)
endif()

add_test(NAME Reclaim.IsListedWithOneSizeAndNoHistogram COMMAND gpumalloc-bench list)
set_tests_properties(Reclaim.IsListedWithOneSizeAndNoHistogram PROPERTIES PASS_REGULAR_EXPRESSION
  "Workload reclaim[^\n]*\n+[^\n]*\n[^\n]*--size +128 +Bytes in every node[^\n]*\n[^\n]*--threads")
