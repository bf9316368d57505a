# Generates the units that bind kernels to allocators, and the registry that lists them. Explicit
# lists, because self-registration vanishes from a static library.
include(${CMAKE_CURRENT_LIST_DIR}/Outside.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/Seal.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/Selection.cmake)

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

# gpumalloc_add_workload(name HEADER file TYPE type [SOURCES file...] [KERNELS file...])
# Workloads come before allocators, whose units bind every workload's kernels and so all read the
# header. What needs no allocator's type is compiled once: host code as SOURCES, kernels as KERNELS.
function(gpumalloc_add_workload name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "HEADER;TYPE" "SOURCES;KERNELS")
  string(MAKE_C_IDENTIFIER ${name} id)
  set(unit gpumalloc_workload_${id})
  gpumalloc_add_unit(${unit} workload.cpp.in)
  target_sources(${unit} PRIVATE ${arg_SOURCES})
  gpumalloc_kernel_sources(${unit} ${arg_KERNELS})
  target_link_libraries(${unit} PRIVATE gpumalloc_fmt)
  set_property(GLOBAL APPEND PROPERTY GPUMALLOC_WORKLOADS ${id})
  set_property(GLOBAL APPEND_STRING PROPERTY GPUMALLOC_WORKLOAD_INCLUDES
    "#include \"${arg_HEADER}\"\n")
  set_property(GLOBAL APPEND_STRING PROPERTY GPUMALLOC_WORKLOAD_KERNELS ", ${arg_TYPE}::Kernels")
endfunction()

# gpumalloc_add_allocator(name HEADER file [TYPE type...] [DEFAULT] [RELOCATABLE]
#   [INCLUDES folder...] [DEFINITIONS name=value...] [FLAGS flag...] [LIBRARIES library...]
#   [SOURCES file...])
# DEFAULT puts its backends in the default comparison. RELOCATABLE gives this unit alone
# relocatable device code, which slows kernels down. An outside header may name its types itself.
function(gpumalloc_add_allocator name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "DEFAULT;RELOCATABLE" "HEADER"
    "TYPE;INCLUDES;DEFINITIONS;FLAGS;LIBRARIES;SOURCES")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "gpumalloc_add_allocator(${name}): what is '${arg_UNPARSED_ARGUMENTS}'?")
  elseif(NOT DEFINED arg_HEADER)
    message(FATAL_ERROR "gpumalloc_add_allocator(${name}) needs a HEADER")
  endif()
  foreach(kind IN ITEMS INCLUDES SOURCES)
    gpumalloc_existing_paths(arg_${kind} "gpumalloc_add_allocator(${name}): ${kind}")
  endforeach()

  string(MAKE_C_IDENTIFIER ${name} id)
  set(unit gpumalloc_allocator_${id})
  if(TARGET ${unit})
    message(FATAL_ERROR "gpumalloc_add_allocator: the name '${name}' is already taken")
  endif()
  get_property(includes GLOBAL PROPERTY GPUMALLOC_WORKLOAD_INCLUDES)
  get_property(kernels GLOBAL PROPERTY GPUMALLOC_WORKLOAD_KERNELS)
  string(TOLOWER ${arg_DEFAULT} default)

  if(DEFINED gpumalloc_outside_file)
    gpumalloc_find_outside_header(arg_HEADER ${name} "${arg_HEADER}" "${arg_INCLUDES}")
    gpumalloc_add_outside_unit(${unit})
  else()
    gpumalloc_canonical_name(own_name ${name})
    set_property(GLOBAL APPEND PROPERTY GPUMALLOC_OWN_NAMES ${own_name})
    gpumalloc_is_selected(selected ${name})
    if(NOT selected)
      return()
    endif()
    gpumalloc_add_own_unit(${unit})
    set_property(TARGET ${unit} PROPERTY GPUMALLOC_OWN_NAME ${own_name})
  endif()

  # Link-time optimisation would hide the unit's symbols, and its backends' names.
  set_target_properties(${unit} PROPERTIES
    GPUMALLOC_HEADER "${arg_HEADER}" INTERPROCEDURAL_OPTIMIZATION OFF)
  if(arg_RELOCATABLE AND GPUMALLOC_CUDA)
    set_target_properties(${unit} PROPERTIES
      CUDA_SEPARABLE_COMPILATION ON CUDA_RESOLVE_DEVICE_SYMBOLS ON)
  else()
    # So that a faulty adapter is reported without waiting for the libraries.
    set_target_properties(${unit} PROPERTIES OPTIMIZE_DEPENDENCIES ON)
  endif()
  set(language CXX)
  if(GPUMALLOC_CUDA)
    set(language CUDA)
  endif()
  target_compile_options(${unit} PRIVATE "$<$<COMPILE_LANGUAGE:${language}>:${arg_FLAGS}>")
  target_compile_definitions(${unit} PRIVATE ${arg_DEFINITIONS})
  target_include_directories(${unit} PRIVATE ${arg_INCLUDES})
  target_link_libraries(${unit} PRIVATE ${arg_LIBRARIES})
  target_sources(${unit} PRIVATE ${arg_SOURCES})
  set_property(GLOBAL APPEND PROPERTY GPUMALLOC_ALLOCATORS ${id})
endfunction()

# Makes the paths in the variable `list` absolute, from the folder of the calling file.
function(gpumalloc_existing_paths list what)
  set(paths "")
  foreach(path IN LISTS ${list})
    if(NOT path MATCHES "\\$<")
      cmake_path(ABSOLUTE_PATH path BASE_DIRECTORY ${CMAKE_CURRENT_LIST_DIR} NORMALIZE)
      get_property(generated SOURCE "${path}" PROPERTY GENERATED)
      if(NOT EXISTS "${path}" AND NOT generated)
        message(FATAL_ERROR "${what}: ${path} does not exist")
      endif()
    endif()
    list(APPEND paths "${path}")
  endforeach()
  set(${list} "${paths}" PARENT_SCOPE)
endfunction()

# This and the next fill their templates from gpumalloc_add_allocator's variables.
function(gpumalloc_add_own_unit unit)
  list(JOIN arg_TYPE ", " types)
  set(additions "")
  foreach(type IN LISTS arg_TYPE)
    string(APPEND additions "  registry.backends.push_back("
      "bench::make_backend<${type}, conformance::Kernels${kernels}>(${default}));\n")
  endforeach()
  gpumalloc_add_unit(${unit} allocator.cpp.in)
endfunction()

function(gpumalloc_add_outside_unit unit)
  set(adapters ::GpumallocAdapters)
  if(arg_TYPE)
    list(TRANSFORM arg_TYPE PREPEND :: REGEX "^[^:]")
    list(JOIN arg_TYPE ", " types)
    set(adapters "::gpumalloc::Adapters<${types}>")
  endif()
  gpumalloc_add_unit(${unit} outside.cpp.in)
  set_target_properties(${unit} PROPERTIES CXX_STANDARD 20 CUDA_STANDARD 20)
  if(GPUMALLOC_CUDA)
    # For the runtime's headers, in sources that nvcc does not compile.
    target_link_libraries(${unit} PRIVATE CUDA::cudart_static)
  endif()
  set_property(GLOBAL APPEND PROPERTY GPUMALLOC_OUTSIDE_UNITS ${unit})
  # Once the caller has had the chance to link more to it.
  cmake_language(EVAL CODE "cmake_language(DEFER CALL gpumalloc_seal ${unit})")
endfunction()

# The target <registry>_names, which fails if a name is taken twice, or one in `selection` is unknown.
function(gpumalloc_add_name_check registry units selection)
  get_property(own_names GLOBAL PROPERTY GPUMALLOC_OWN_NAMES)
  set(text "set(own_names ${own_names})\nset(units ${units})\n")
  string(APPEND text "set(selection [[${selection}]])\n")
  foreach(unit IN LISTS units)
    string(APPEND text
      "set(${unit}_archive [[$<TARGET_FILE:${unit}>]])\n"
      "set(${unit}_header [[$<TARGET_PROPERTY:${unit},GPUMALLOC_HEADER>]])\n"
      "set(${unit}_own_name [[$<TARGET_PROPERTY:${unit},GPUMALLOC_OWN_NAME>]])\n")
  endforeach()
  set(plan ${CMAKE_CURRENT_BINARY_DIR}/units/${registry}_names-$<CONFIG>.cmake)
  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/CheckNames.cmake)
  file(GENERATE OUTPUT ${plan} CONTENT "${text}")
  add_custom_command(OUTPUT ${plan}.passed
    COMMAND ${CMAKE_COMMAND} -DPLAN=${plan} -P ${script}
    COMMAND ${CMAKE_COMMAND} -E touch ${plan}.passed
    DEPENDS ${plan} ${script} ${units}
    COMMENT "Checking the backends' names"
    VERBATIM)
  add_custom_target(${registry}_names DEPENDS ${plan}.passed)
  add_dependencies(${registry} ${registry}_names)
endfunction()

# gpumalloc_add_registry(target [WITH_OUTSIDE])
# A library that defines bench::registry() with everything added so far. Outside allocators must be
# asked for, since a test that calls backends in its own process cannot survive them.
function(gpumalloc_add_registry target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "WITH_OUTSIDE" "" "")
  get_property(units GLOBAL PROPERTY GPUMALLOC_WORKLOADS)
  get_property(allocators GLOBAL PROPERTY GPUMALLOC_ALLOCATORS)
  list(TRANSFORM units PREPEND workload_)
  list(TRANSFORM allocators PREPEND allocator_)
  get_property(outside GLOBAL PROPERTY GPUMALLOC_OUTSIDE_UNITS)
  if(NOT arg_WITH_OUTSIDE)
    list(TRANSFORM outside REPLACE "^gpumalloc_" "" OUTPUT_VARIABLE unwanted)
    list(REMOVE_ITEM allocators ${unwanted})
  endif()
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
  foreach(unit IN LISTS outside)
    list(TRANSFORM units APPEND _sealed REGEX "^${unit}$")
  endforeach()
  target_link_libraries(${target} PUBLIC gpumalloc_conformance PRIVATE ${units} gpumalloc_warnings)
  list(TRANSFORM allocators PREPEND gpumalloc_)
  set(selection "")
  if(arg_WITH_OUTSIDE AND outside AND NOT GPUMALLOC_ALLOCATORS STREQUAL "")
    set(selection ${gpumalloc_selection})
  endif()
  gpumalloc_add_name_check(${target} "${allocators}" "${selection}")
endfunction()
