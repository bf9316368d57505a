# A driver with outside allocators, for test_running.py.
set(adapters pieces.hpp second/second.cmake)
if(GPUMALLOC_CUDA)
  list(APPEND adapters ${PROJECT_SOURCE_DIR}/examples/adapter/adapter.cuh)
endif()
# The user's own build may have the example already.
list(REMOVE_ITEM adapters ${GPUMALLOC_EXTRA_ALLOCATORS})
gpumalloc_add_outside(${adapters})
gpumalloc_add_registry(gpumalloc_outside_registry WITH_OUTSIDE)
gpumalloc_add_driver(gpumalloc-bench-outside gpumalloc_outside_registry)
gpumalloc_host_outside_allocators(gpumalloc-bench-outside gpumalloc_outside_registry)

# Without CUDA, where pytest does not run, this still shows that a sealed unit works.
add_test(NAME Outside.PassesVerify/cpu
  COMMAND gpumalloc-bench-outside verify -a two-pieces,second-copy --executor cpu)
gpumalloc_add_gpu_test(Outside.PassesVerify
  gpumalloc-bench-outside verify -a slots,two-pieces,second-copy --executor gpu)
