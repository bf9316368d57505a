add_library(gpumalloc_workloads STATIC live_blocks.cpp)
target_link_libraries(gpumalloc_workloads PRIVATE gpumalloc_bench gpumalloc_fmt gpumalloc_warnings)
gpumalloc_unity_build(gpumalloc_workloads)
cmake_language(DEFER CALL gpumalloc_bind_workloads)

gpumalloc_add_workload(alloc-free HEADER workloads/alloc_free/kernels.hpp TYPE workloads::AllocFree
  SOURCES alloc_free/run.cpp)
gpumalloc_add_workload(churn HEADER workloads/churn/kernels.hpp TYPE workloads::Churn
  SOURCES churn/run.cpp)
gpumalloc_add_workload(latency HEADER workloads/latency/kernels.hpp TYPE workloads::Latency
  SOURCES latency/run.cpp KERNELS latency/clock_rate.cpp)
gpumalloc_add_workload(capacity HEADER workloads/capacity/kernels.hpp TYPE workloads::Capacity
  SOURCES capacity/run.cpp)
gpumalloc_add_workload(fragmentation HEADER workloads/fragmentation/kernels.hpp
  TYPE workloads::Fragmentation SOURCES fragmentation/run.cpp fragmentation/occupancy.cpp)
gpumalloc_add_workload(particles HEADER workloads/particles/kernels.hpp TYPE workloads::Particles
  SOURCES particles/run.cpp KERNELS particles/census.cpp)
gpumalloc_add_workload(graph HEADER workloads/graph/kernels.hpp TYPE workloads::DynamicGraph
  SOURCES graph/run.cpp graph/script.cpp KERNELS graph/untimed.cpp)
gpumalloc_add_workload(output HEADER workloads/output/kernels.hpp TYPE workloads::Output
  SOURCES output/run.cpp output/prefix_sum.cpp output/writer.cpp
  KERNELS output/contents.cpp output/scan.cpp)
gpumalloc_add_workload(reclaim HEADER workloads/reclaim/kernels.hpp TYPE workloads::Reclaim
  SOURCES reclaim/run.cpp reclaim/history.cpp KERNELS reclaim/audit.cpp)
gpumalloc_add_workload(callback HEADER workloads/callback/kernels.hpp TYPE workloads::Callback
  SOURCES callback/run.cpp KERNELS callback/calls.cpp)
gpumalloc_add_workload(staging HEADER workloads/staging/kernels.hpp TYPE workloads::Staging
  SOURCES staging/run.cpp staging/strategies.cpp staging/working_set.cpp KERNELS staging/change.cpp)
