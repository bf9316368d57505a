# Run at every build, with SOURCE_DIR, VERSION and OUTPUT. The output is touched only if it changes.
set(COMMIT "")
find_package(Git QUIET)

# Unpacked sources may lie inside some other repository, whose commit says nothing about them.
if(GIT_FOUND AND EXISTS "${SOURCE_DIR}/.git")
  set(git "${GIT_EXECUTABLE}" --no-optional-locks -C "${SOURCE_DIR}")
  execute_process(
    COMMAND ${git} rev-parse HEAD
    OUTPUT_VARIABLE head RESULT_VARIABLE head_failed OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  execute_process(
    COMMAND ${git} status --porcelain --untracked-files=no
    OUTPUT_VARIABLE changes RESULT_VARIABLE status_failed ERROR_QUIET)
  if(NOT head_failed AND NOT status_failed)
    set(COMMIT "${head}")
    if(NOT changes STREQUAL "")
      string(APPEND COMMIT "-dirty")
    endif()
  endif()
endif()

configure_file("${CMAKE_CURRENT_LIST_DIR}/version.cpp.in" "${OUTPUT}" @ONLY)
