gpumalloc_add_workload(alloc-free HEADER workloads/alloc_free.hpp TYPE workloads::AllocFree)
gpumalloc_add_workload(churn HEADER workloads/churn.hpp TYPE workloads::Churn)
gpumalloc_add_workload(latency HEADER workloads/latency.hpp TYPE workloads::Latency
  SOURCES latency/run.cpp KERNELS latency/clock_rate.cpp)
gpumalloc_add_workload(capacity HEADER workloads/capacity.hpp TYPE workloads::Capacity
  SOURCES capacity.cpp)
gpumalloc_add_workload(fragmentation HEADER workloads/fragmentation.hpp
  TYPE workloads::Fragmentation SOURCES fragmentation/run.cpp fragmentation/occupancy.cpp)
gpumalloc_add_workload(particles HEADER workloads/particles.hpp TYPE workloads::Particles
  SOURCES particles/run.cpp KERNELS particles/census.cpp)
gpumalloc_add_workload(graph HEADER workloads/graph.hpp TYPE workloads::DynamicGraph
  SOURCES graph/run.cpp graph/script.cpp KERNELS graph/untimed.cpp)
gpumalloc_add_workload(output HEADER workloads/output.hpp TYPE workloads::Output
  SOURCES output.cpp output/prefix_sum.cpp output/writer.cpp
  KERNELS output/kernels.cpp output/scan.cpp)
gpumalloc_add_workload(reclaim HEADER workloads/reclaim.hpp TYPE workloads::Reclaim
  SOURCES reclaim/history.cpp reclaim/host.cpp KERNELS reclaim/audit.cpp)
gpumalloc_add_workload(callback HEADER workloads/callback.hpp TYPE workloads::Callback)
gpumalloc_add_workload(staging HEADER workloads/staging.hpp TYPE workloads::Staging
  SOURCES staging.cpp staging/strategies.cpp staging/working_set.cpp KERNELS staging/change.cpp)

add_library(gpumalloc_live_blocks STATIC live_blocks.cpp)
target_link_libraries(gpumalloc_live_blocks
  PRIVATE gpumalloc_bench gpumalloc_fmt gpumalloc_warnings)
foreach(user IN ITEMS latency capacity fragmentation)
  target_link_libraries(gpumalloc_workload_${user} PRIVATE gpumalloc_live_blocks)
endforeach()
