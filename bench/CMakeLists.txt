add_library(gpumalloc_bench STATIC
  backend_names.cpp checker.cpp placement.cpp guarded_heap.cpp rounds.cpp router.cpp run_case.cpp sizes.cpp
  statistics.cpp trial.cpp watched_memory.cpp adapter/machine.cpp)
gpumalloc_kernel_sources(gpumalloc_bench kernels.cpp)
gpumalloc_kernel_sources(gpumalloc_bench builtin_heap.cpp)
target_link_libraries(gpumalloc_bench
  PUBLIC gpumalloc_simt gpumalloc_inputs
  PRIVATE gpumalloc_fmt gpumalloc_warnings)
gpumalloc_unity_build(gpumalloc_bench)

add_library(gpumalloc_inputs STATIC
  inputs/cells.cpp inputs/histogram.cpp inputs/rows.cpp inputs/table.cpp inputs/text_file.cpp
  inputs/graphs/builder.cpp inputs/graphs/edge_list.cpp inputs/graphs/edge_table.cpp
  inputs/graphs/formats.cpp inputs/graphs/graph.cpp inputs/graphs/matrix_market.cpp
  inputs/graphs/metis.cpp inputs/graphs/rmat.cpp inputs/graphs/vertex_names.cpp)
target_link_libraries(gpumalloc_inputs
  PRIVATE gpumalloc_simt gpumalloc_fmt gpumalloc_warnings ZLIB::ZLIB)
gpumalloc_unity_build(gpumalloc_inputs)
