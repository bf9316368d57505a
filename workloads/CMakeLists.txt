gpumalloc_add_workload(alloc-free HEADER workloads/alloc_free.hpp TYPE workloads::AllocFree)
gpumalloc_add_workload(churn HEADER workloads/churn.hpp TYPE workloads::Churn)
gpumalloc_add_workload(callback HEADER workloads/callback.hpp TYPE workloads::Callback)
