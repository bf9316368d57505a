gpumalloc_add_workload(alloc-free HEADER workloads/alloc_free.hpp TYPE workloads::AllocFree)
gpumalloc_add_workload(churn HEADER workloads/churn.hpp TYPE workloads::Churn)
gpumalloc_add_workload(callback HEADER workloads/callback.hpp TYPE workloads::Callback)
gpumalloc_add_workload(output HEADER workloads/output.hpp TYPE workloads::Output
  SOURCES output.cpp output/prefix_sum.cpp output/writer.cpp
  KERNELS output/kernels.cpp output/scan.cpp)
gpumalloc_add_workload(staging HEADER workloads/staging.hpp TYPE workloads::Staging
  SOURCES staging.cpp staging/strategies.cpp staging/working_set.cpp KERNELS staging/change.cpp)
