# Generates the units that bind kernels to allocators, and the registry that lists them. Explicit
# lists, because self-registration vanishes from a static library.
include(${CMAKE_CURRENT_LIST_DIR}/Adapters.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/Preload.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/Seal.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/Selection.cmake)

set(gpumalloc_templates ${CMAKE_CURRENT_LIST_DIR}/templates)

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
  target_sources(gpumalloc_workloads PRIVATE ${arg_SOURCES})
  set_property(GLOBAL APPEND PROPERTY GPUMALLOC_WORKLOAD_TYPES ${arg_TYPE})
  set_property(GLOBAL APPEND PROPERTY GPUMALLOC_WORKLOAD_KERNEL_SOURCES ${arg_KERNELS})
  set_property(GLOBAL APPEND_STRING PROPERTY GPUMALLOC_WORKLOAD_INCLUDES
    "#include \"${arg_HEADER}\"\n")
endfunction()

# After the last workload. One unit binds them all to the service's client, since they share bodies.
function(gpumalloc_bind_workloads)
  get_property(includes GLOBAL PROPERTY GPUMALLOC_WORKLOAD_INCLUDES)
  get_property(workloads GLOBAL PROPERTY GPUMALLOC_WORKLOAD_TYPES)
  list(TRANSFORM workloads REPLACE ".+" "with_service_kernels<\\0>()")
  list(JOIN workloads ",\n          " workloads)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/units/gpumalloc_workloads.cpp)
  configure_file(${gpumalloc_templates}/workloads.cpp.in ${source} @ONLY)
  gpumalloc_kernel_sources(gpumalloc_workloads ${source})
  set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS ${gpumalloc_light_host_code})
  get_property(kernels GLOBAL PROPERTY GPUMALLOC_WORKLOAD_KERNEL_SOURCES)
  gpumalloc_kernel_sources(gpumalloc_workloads ${kernels})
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
  get_property(kernels GLOBAL PROPERTY GPUMALLOC_WORKLOAD_TYPES)
  list(TRANSFORM kernels REPLACE ".+" ", \\0::Kernels")
  list(JOIN kernels "" kernels)
  string(TOLOWER ${arg_DEFAULT} default)

  if(DEFINED gpumalloc_adapter_file)
    gpumalloc_find_adapter_header(arg_HEADER ${name} "${arg_HEADER}" "${arg_INCLUDES}")
    gpumalloc_add_adapter_unit(${unit})
  else()
    gpumalloc_canonical_name(own_name ${name})
    set_property(GLOBAL APPEND PROPERTY GPUMALLOC_OWN_NAMES ${own_name})
    gpumalloc_is_selected(selected ${own_name})
    if(NOT selected)
      return()
    endif()
    list(JOIN arg_TYPE ", " types)
    gpumalloc_add_unit(${unit} allocator.cpp.in)
    target_compile_options(${unit} PRIVATE ${gpumalloc_light_host_code})
  endif()

  # Link-time optimisation would hide the symbols that sealing renames.
  set_target_properties(${unit} PROPERTIES
    GPUMALLOC_HEADER "${arg_HEADER}" INTERPROCEDURAL_OPTIMIZATION OFF)
  if(arg_RELOCATABLE AND GPUMALLOC_CUDA)
    set_target_properties(${unit} PROPERTIES
      CUDA_SEPARABLE_COMPILATION ON CUDA_RESOLVE_DEVICE_SYMBOLS ON OPTIMIZE_DEPENDENCIES OFF)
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

# Fills its template from gpumalloc_add_allocator's variables.
function(gpumalloc_add_adapter_unit unit)
  set(adapters ::GpumallocAdapters)
  if(arg_TYPE)
    list(TRANSFORM arg_TYPE PREPEND :: REGEX "^[^:]")
    list(JOIN arg_TYPE ", " types)
    set(adapters "::gpumalloc::Adapters<${types}>")
  endif()
  gpumalloc_add_unit(${unit} adapter.cpp.in)
  set_target_properties(${unit} PROPERTIES CXX_STANDARD 20 CUDA_STANDARD 20)
  if(GPUMALLOC_CUDA)
    # For the runtime's headers, in sources that nvcc does not compile.
    target_link_libraries(${unit} PRIVATE CUDA::cudart_static)
  endif()
  set_property(GLOBAL APPEND PROPERTY GPUMALLOC_ADAPTER_UNITS ${unit})
  if(GPUMALLOC_CUDA AND gpumalloc_offer_to_programs AND NOT arg_RELOCATABLE)
    gpumalloc_add_preload_adapter(${unit} ${gpumalloc_adapter_folder})
    cmake_language(EVAL CODE "cmake_language(DEFER CALL gpumalloc_follow_unit ${unit})")
    # A faulty adapter then gives only the unit's one error.
    add_dependencies(${unit}_device ${unit})
    set_property(GLOBAL APPEND PROPERTY GPUMALLOC_PRELOAD_ADAPTERS ${unit}_host)
  endif()
  # Once the caller has had the chance to link more to it.
  cmake_language(EVAL CODE "cmake_language(DEFER CALL gpumalloc_seal ${unit})")
endfunction()

# The target <registry>_names, which fails if the registry refuses a name.
function(gpumalloc_add_name_check registry)
  set(check ${registry}_check)
  add_executable(${check} EXCLUDE_FROM_ALL ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/check_names.cpp)
  target_link_libraries(${check} PRIVATE ${registry} gpumalloc_warnings)
  # 65, EX_DATAERR, is the refusal. Any other failure may be that of a login node that cannot run
  # what it builds, and leaves the check to the driver's start.
  add_custom_command(OUTPUT ${check}.passed
    COMMAND sh -c [["$0" || test $? -ne 65]] $<TARGET_FILE:${check}>
    COMMAND ${CMAKE_COMMAND} -E touch ${check}.passed
    DEPENDS ${check}
    COMMENT "Checking the backends' names"
    VERBATIM)
  add_custom_target(${registry}_names DEPENDS ${check}.passed)
endfunction()

# Sets `out` to the rest of the arguments as C++ strings.
function(gpumalloc_quote out)
  list(TRANSFORM ARGN REPLACE "[\"\\]" "\\\\\\0")
  list(TRANSFORM ARGN REPLACE ".+" "std::string(\"\\0\")")
  list(JOIN ARGN ", " text)
  set(${out} "${text}" PARENT_SCOPE)
endfunction()

# gpumalloc_add_registry(target [WITH_ADAPTERS])
# A library that defines bench::registry() with everything added so far. Outside allocators must be
# asked for, since a test that calls backends in its own process cannot survive them.
function(gpumalloc_add_registry target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "WITH_ADAPTERS" "" "")
  get_property(allocators GLOBAL PROPERTY GPUMALLOC_ALLOCATORS)
  get_property(adapters GLOBAL PROPERTY GPUMALLOC_ADAPTER_UNITS)
  set(declarations "")
  set(entries "")
  set(units "")
  foreach(id IN LISTS allocators)
    set(unit gpumalloc_allocator_${id})
    get_property(header TARGET ${unit} PROPERTY GPUMALLOC_HEADER)
    if(NOT unit IN_LIST adapters)
      list(APPEND units ${unit})
    elseif(arg_WITH_ADAPTERS)
      list(APPEND units ${unit}_sealed)
    else()
      continue()
    endif()
    string(APPEND declarations "void add_allocator_${id}(std::vector<bench::Backend>& backends);\n")
    string(APPEND entries "      {&generated::add_allocator_${id}, \"${header}\"},\n")
  endforeach()
  get_property(built_in GLOBAL PROPERTY GPUMALLOC_OWN_NAMES)
  gpumalloc_quote(built_in ${built_in})
  set(selection "")
  if(arg_WITH_ADAPTERS AND adapters)
    gpumalloc_quote(selection ${gpumalloc_selection})
  endif()

  set(source ${CMAKE_CURRENT_BINARY_DIR}/units/${target}.cpp)
  configure_file(${gpumalloc_templates}/registry.cpp.in ${source} @ONLY)
  add_library(${target} STATIC ${source})
  target_link_libraries(${target}
    PUBLIC gpumalloc_conformance PRIVATE gpumalloc_workloads ${units} gpumalloc_warnings)
  if(arg_WITH_ADAPTERS AND adapters)
    gpumalloc_add_name_check(${target})
  endif()
endfunction()
