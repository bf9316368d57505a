add_library(gpumalloc_bench STATIC
  checker.cpp placement.cpp rig.cpp rounds.cpp router.cpp run_case.cpp sizes.cpp
  statistics.cpp trial.cpp watched_memory.cpp)
gpumalloc_kernel_sources(gpumalloc_bench checker_kernels.cpp router_kernels.cpp)
target_link_libraries(gpumalloc_bench
  PUBLIC gpumalloc_simt
  PRIVATE fmt::fmt-header-only gpumalloc_warnings ZLIB::ZLIB)
target_sources(gpumalloc_bench PRIVATE outside/machine.cpp)
target_sources(gpumalloc_bench PRIVATE
  files/text_file.cpp graphs/builder.cpp graphs/columns.cpp graphs/edge_list.cpp graphs/formats.cpp
  graphs/graph.cpp graphs/headings.cpp graphs/matrix_market.cpp graphs/rmat.cpp graphs/snapshots.cpp)
