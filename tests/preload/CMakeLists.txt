gpumalloc_add_tests(preload-test SOURCES variables_test.cpp KERNELS device_test.cpp)
if(NOT GPUMALLOC_CUDA)
  return()
endif()

# What the Python tests of this folder use. They compile their CUDA programs themselves.
add_library(stand_in_driver SHARED stand_in_driver.cpp)
target_include_directories(stand_in_driver PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(stand_in_driver SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS}
  PRIVATE $<$<BOOL:${GPUMALLOC_CUPTI_INCLUDE}>:${GPUMALLOC_CUPTI_INCLUDE}>)
target_link_libraries(stand_in_driver PRIVATE gpumalloc_images gpumalloc_warnings)
target_link_options(stand_in_driver PRIVATE LINKER:-Bsymbolic)
set_target_properties(stand_in_driver PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1
  LIBRARY_OUTPUT_DIRECTORY stand-in)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/stand-in)
file(CREATE_LINK libcuda.so.1
  ${CMAKE_CURRENT_BINARY_DIR}/stand-in/libcupti.so.${CUDAToolkit_VERSION_MAJOR} SYMBOLIC)

add_executable(driver-client driver_client.cpp)
target_link_libraries(driver-client PRIVATE stand_in_driver gpumalloc_warnings ${CMAKE_DL_LIBS})
target_compile_options(driver-client PRIVATE -O0)

# Runs `exec` on the stand-in with one variable set. Setting a limit makes the heap.
function(gpumalloc_add_variable_test name setting expected)
  add_test(NAME Variables.${name}
    COMMAND gpumalloc-bench exec -a turnstile -- $<TARGET_FILE:driver-client> init device=0 limit=1)
  set_tests_properties(Variables.${name} PROPERTIES PASS_REGULAR_EXPRESSION "${expected}" ENVIRONMENT
    "${setting};STAND_IN_LOG=/dev/stdout;LD_LIBRARY_PATH=${CMAKE_CURRENT_BINARY_DIR}/stand-in")
endfunction()
gpumalloc_add_variable_test(ExecTakesAPowerForTheHeap GPUMALLOC_HEAP=2^29 "allocate 512 MiB")
gpumalloc_add_variable_test(ExecRefusesAPartOfARegister GPUMALLOC_REGISTERS=40.5
  "GPUMALLOC_REGISTERS: '40.5' is not a whole number from 32 to 255")

block()
  set(id rings)
  set(adapters ::GpumallocAdapters)
  set(arg_HEADER ${CMAKE_CURRENT_SOURCE_DIR}/rings.cuh)
  gpumalloc_add_preload_adapter(rings ${CMAKE_CURRENT_BINARY_DIR})
  add_dependencies(driver-client rings_host)
endblock()
