set(version_source "${CMAKE_CURRENT_BINARY_DIR}/version.cpp")
add_custom_target(gpumalloc_stamp_version
  COMMAND "${CMAKE_COMMAND}" "-DSOURCE_DIR=${PROJECT_SOURCE_DIR}" "-DVERSION=${PROJECT_VERSION}"
          "-DOUTPUT=${version_source}" -P "${CMAKE_CURRENT_SOURCE_DIR}/support/stamp_version.cmake"
  BYPRODUCTS "${version_source}"
  COMMENT "Checking the commit"
  VERBATIM)

add_library(gpumalloc_driver STATIC
  cli/commands.cpp cli/list.cpp cli/located_json.cpp cli/measuring.cpp cli/options.cpp
  cli/program.cpp cli/run.cpp cli/show.cpp cli/stored.cpp
  cli/sweep_file.cpp cli/verify.cpp
  plan/axes.cpp plan/commas.cpp plan/grid.cpp plan/plan.cpp plan/tasks.cpp plan/values.cpp
  program/child.cpp program/library.cpp program/program.cpp program/report.cpp
  run/case_result.cpp run/repeats.cpp run/gpu_watch.cpp run/sampler.cpp
  run/progress.cpp run/protocol.cpp run/resume.cpp run/scheduler.cpp
  run/supervisor.cpp run/task_list.cpp run/worker.cpp run/worker_process.cpp
  results/advice.cpp results/compare.cpp results/file_bytes.cpp results/json.cpp
  results/merge.cpp results/reader.cpp results/result.cpp results/standings.cpp
  output/case_columns.cpp output/comparison.cpp output/csv.cpp output/destination.cpp
  output/outputs.cpp output/pivot.cpp output/program_tables.cpp
  output/result_tables.cpp output/table.cpp
  support/names.cpp support/posix.cpp support/signals.cpp support/text.cpp
  "${version_source}")
gpumalloc_unity_build(gpumalloc_driver 16)
# The first changes with every commit. The second is slow to compile, and seldom changes.
set_source_files_properties("${version_source}" cli/commands.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON)
add_dependencies(gpumalloc_driver gpumalloc_stamp_version)
get_property(own_names GLOBAL PROPERTY GPUMALLOC_OWN_NAMES)
list(JOIN own_names "," own_names)
target_compile_definitions(gpumalloc_driver PRIVATE
  ZLIB_CONST GPUMALLOC_BUILD_TYPE="$<CONFIG>" GPUMALLOC_OWN_NAMES="${own_names}")
include(GNUInstallDirs)
file(RELATIVE_PATH installed_library ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_source_files_properties(program/library.cpp PROPERTIES COMPILE_DEFINITIONS
  "GPUMALLOC_INSTALLED_LIBRARY=\"${installed_library}\";GPUMALLOC_HAS_CUDA=$<BOOL:${GPUMALLOC_CUDA}>")
find_package(Threads REQUIRED)
target_link_libraries(gpumalloc_driver
  PUBLIC gpumalloc_bench gpumalloc_fmt nlohmann_json::nlohmann_json
  PRIVATE gpumalloc_warnings CLI11::CLI11 Threads::Threads ZLIB::ZLIB ${CMAKE_DL_LIBS})
# Nothing here is timed, and more optimisation would only lengthen the build.
target_compile_options(gpumalloc_driver PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)
# Every byte of a results file passes through these.
set_source_files_properties(results/file_bytes.cpp results/json.cpp results/reader.cpp PROPERTIES
  COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-O2>)

# The program, with the backends of the given registry, at the top of the build directory.
function(gpumalloc_add_driver name registry)
  add_executable(${name} "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/main.cpp")
  target_link_libraries(${name} PRIVATE gpumalloc_driver ${registry} gpumalloc_warnings)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
endfunction()

gpumalloc_add_driver(gpumalloc-bench gpumalloc_registry)
if(GPUMALLOC_CUDA)
  get_property(adapters GLOBAL PROPERTY GPUMALLOC_PRELOAD_ADAPTERS)
  add_dependencies(gpumalloc-bench gpumalloc_preload ${adapters})
endif()
