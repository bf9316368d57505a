set(version_source "${CMAKE_CURRENT_BINARY_DIR}/version.cpp")
add_custom_target(gpumalloc_stamp_version
  COMMAND "${CMAKE_COMMAND}" "-DSOURCE_DIR=${PROJECT_SOURCE_DIR}" "-DVERSION=${PROJECT_VERSION}"
          "-DOUTPUT=${version_source}" -P "${CMAKE_CURRENT_SOURCE_DIR}/support/stamp_version.cmake"
  BYPRODUCTS "${version_source}"
  COMMENT "Checking the commit"
  VERBATIM)

add_library(gpumalloc_driver STATIC
  axes/axis_help.cpp
  axes/choices.cpp
  axes/commas.cpp
  axes/file_axes.cpp
  axes/names.cpp
  axes/values.cpp
  cases/case_arguments.cpp
  cases/grid.cpp
  cases/identity.cpp
  commands/compare.cpp
  commands/list.cpp
  commands/measuring.cpp
  commands/merge.cpp
  commands/resuming.cpp
  commands/run.cpp
  commands/sweep.cpp
  commands/verify.cpp
  comparison/comparison.cpp
  comparison/exports.cpp
  comparison/tables.cpp
  comparison/verdict.cpp
  driver.cpp
  input/command_line.cpp
  input/located_json.cpp
  input/parser.cpp
  input/settings.cpp
  input/stored_options.cpp
  input/sweep.cpp
  input/sweep_file.cpp
  keeping/earlier_results.cpp
  keeping/growing_file.cpp
  keeping/record_reader.cpp
  report/catalogue.cpp
  report/csv.cpp
  report/destination.cpp
  report/json.cpp
  report/number_text.cpp
  report/output_lock.cpp
  report/outputs.cpp
  report/progress.cpp
  report/record.cpp
  report/results_tables.cpp
  report/table.cpp
  report/write_results.cpp
  schedule/agenda.cpp
  schedule/campaign.cpp
  schedule/crew.cpp
  schedule/plan.cpp
  schedule/time_left.cpp
  stored/fields.cpp
  stored/floors.cpp
  stored/json_pieces.cpp
  stored/merging.cpp
  stored/reader.cpp
  stored/writer.cpp
  supervision/channel.cpp
  supervision/job_runner.cpp
  supervision/phase_board.cpp
  supervision/protocol.cpp
  supervision/supervisor.cpp
  supervision/worker.cpp
  supervision/worker_process.cpp
  support/build.cpp
  support/console.cpp
  support/gzip.cpp
  support/posix.cpp
  support/signals.cpp
  support/text.cpp
  "${version_source}")
add_dependencies(gpumalloc_driver gpumalloc_stamp_version)
get_property(own_names GLOBAL PROPERTY GPUMALLOC_OWN_NAMES)
list(JOIN own_names "," own_names)
set_source_files_properties(support/build.cpp PROPERTIES
  COMPILE_DEFINITIONS GPUMALLOC_OWN_NAMES="${own_names}")
find_package(Threads REQUIRED)
target_link_libraries(gpumalloc_driver
  PUBLIC gpumalloc_bench gpumalloc_fmt
  PRIVATE gpumalloc_warnings CLI11::CLI11 nlohmann_json::nlohmann_json Threads::Threads ZLIB::ZLIB)
# Nothing here is timed, and more optimisation would only lengthen the build.
target_compile_options(gpumalloc_driver PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)
# Every byte of a results file passes through this one.
set_source_files_properties(stored/json_pieces.cpp PROPERTIES
  COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-O2>)

# The program, with the backends of the given registry, at the top of the build directory.
function(gpumalloc_add_driver name registry)
  add_executable(${name} "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/main.cpp")
  target_link_libraries(${name} PRIVATE gpumalloc_driver ${registry} gpumalloc_warnings)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
endfunction()

gpumalloc_add_driver(gpumalloc-bench gpumalloc_registry)
