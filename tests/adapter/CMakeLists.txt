# A driver with outside allocators, for test_running.py.
set(adapters pieces.hpp second/second.cmake)
if(GPUMALLOC_CUDA)
  list(APPEND adapters ${PROJECT_SOURCE_DIR}/examples/adapter/adapter.cuh)
endif()
# The user's own build may have the example already.
list(REMOVE_ITEM adapters ${GPUMALLOC_EXTRA_ALLOCATORS})
gpumalloc_add_adapters(${adapters})
gpumalloc_add_registry(gpumalloc_adapter_registry WITH_ADAPTERS)
gpumalloc_add_driver(gpumalloc-bench-adapters gpumalloc_adapter_registry)
gpumalloc_host_adapters(gpumalloc-bench-adapters gpumalloc_adapter_registry)

# Where only CTest runs, this still shows that a sealed unit works.
add_test(NAME Adapters.PassesVerify/cpu
  COMMAND gpumalloc-bench-adapters verify -a two-pieces,second-copy --executor cpu)
gpumalloc_add_gpu_test(Adapters.PassesVerify
  gpumalloc-bench-adapters verify -a slots,two-pieces,second-copy --executor gpu)
