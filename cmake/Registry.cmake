# Generates the units that bind kernels to allocators, and the registry that lists them. Explicit
# lists, because self-registration vanishes from a static library.
set(gpumalloc_templates ${CMAKE_CURRENT_LIST_DIR}/templates)

# Has nvcc compile sources that hold kernels, if the build has CUDA.
function(gpumalloc_kernel_sources target)
  target_sources(${target} PRIVATE ${ARGN})
  if(GPUMALLOC_CUDA)
    set_source_files_properties(${ARGN} PROPERTIES LANGUAGE CUDA)
  endif()
endfunction()

function(gpumalloc_add_unit target template)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/units/${target}.cpp)
  configure_file(${gpumalloc_templates}/${template} ${source} @ONLY)
  add_library(${target} STATIC EXCLUDE_FROM_ALL)
  gpumalloc_kernel_sources(${target} ${source})
  target_link_libraries(${target} PRIVATE gpumalloc_bench gpumalloc_warnings)
endfunction()

# gpumalloc_add_workload(name HEADER file TYPE type)
# Workloads come before allocators, whose units bind every workload's kernels.
function(gpumalloc_add_workload name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "HEADER;TYPE" "")
  string(MAKE_C_IDENTIFIER ${name} id)
  gpumalloc_add_unit(gpumalloc_workload_${id} workload.cpp.in)
  set_property(GLOBAL APPEND PROPERTY GPUMALLOC_WORKLOADS ${id})
  set_property(GLOBAL APPEND_STRING PROPERTY GPUMALLOC_WORKLOAD_INCLUDES
    "#include \"${arg_HEADER}\"\n")
  set_property(GLOBAL APPEND_STRING PROPERTY GPUMALLOC_WORKLOAD_KERNELS ", ${arg_TYPE}::Kernels")
endfunction()

# gpumalloc_add_allocator(name HEADER file TYPE type... [DEFAULT] [RELOCATABLE])
# DEFAULT puts its backends in the default comparison. RELOCATABLE gives this unit alone
# relocatable device code, which slows kernels down.
function(gpumalloc_add_allocator name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "DEFAULT;RELOCATABLE" "HEADER" "TYPE")
  if(GPUMALLOC_BACKENDS AND NOT name IN_LIST GPUMALLOC_BACKENDS AND NOT name STREQUAL floor)
    return()
  endif()
  string(MAKE_C_IDENTIFIER ${name} id)
  get_property(includes GLOBAL PROPERTY GPUMALLOC_WORKLOAD_INCLUDES)
  get_property(kernels GLOBAL PROPERTY GPUMALLOC_WORKLOAD_KERNELS)
  string(TOLOWER ${arg_DEFAULT} default)
  set(additions "")
  foreach(type IN LISTS arg_TYPE)
    string(APPEND additions "  registry.backends.push_back("
      "bench::make_backend<${type}, conformance::Kernels${kernels}>(${default}));\n")
  endforeach()
  gpumalloc_add_unit(gpumalloc_allocator_${id} allocator.cpp.in)
  if(arg_RELOCATABLE AND GPUMALLOC_CUDA)
    set_target_properties(gpumalloc_allocator_${id} PROPERTIES
      CUDA_SEPARABLE_COMPILATION ON CUDA_RESOLVE_DEVICE_SYMBOLS ON)
  endif()
  set_property(GLOBAL APPEND PROPERTY GPUMALLOC_ALLOCATORS ${id})
endfunction()

# A library that defines bench::registry() with everything added so far.
function(gpumalloc_add_registry target)
  get_property(units GLOBAL PROPERTY GPUMALLOC_WORKLOADS)
  get_property(allocators GLOBAL PROPERTY GPUMALLOC_ALLOCATORS)
  list(TRANSFORM units PREPEND workload_)
  list(TRANSFORM allocators PREPEND allocator_)
  list(APPEND units ${allocators})
  set(declarations "")
  set(calls "")
  foreach(unit IN LISTS units)
    string(APPEND declarations "void add_${unit}(bench::Registry& registry);\n")
    string(APPEND calls "    generated::add_${unit}(made);\n")
  endforeach()
  set(source ${CMAKE_CURRENT_BINARY_DIR}/units/${target}.cpp)
  configure_file(${gpumalloc_templates}/registry.cpp.in ${source} @ONLY)
  add_library(${target} STATIC ${source})
  list(TRANSFORM units PREPEND gpumalloc_)
  target_link_libraries(${target} PUBLIC gpumalloc_conformance PRIVATE ${units} gpumalloc_warnings)
endfunction()
