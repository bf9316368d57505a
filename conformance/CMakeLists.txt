add_library(gpumalloc_conformance STATIC checks.cpp probe.cpp)
target_link_libraries(gpumalloc_conformance
  PUBLIC gpumalloc_bench
  PRIVATE fmt::fmt-header-only gpumalloc_warnings)
target_sources(gpumalloc_conformance PRIVATE lent_heap.cpp)
