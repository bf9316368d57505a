add_library(gpumalloc_bench STATIC checker.cpp rig.cpp statistics.cpp trial.cpp watched_memory.cpp)
gpumalloc_kernel_sources(gpumalloc_bench checker_kernels.cpp)
target_link_libraries(gpumalloc_bench
  PUBLIC gpumalloc_simt
  PRIVATE fmt::fmt-header-only gpumalloc_warnings)
