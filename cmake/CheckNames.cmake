# Run during the build, with PLAN naming a file that sets:
#   own_names  the project's own backends, built or not
#   units      each with <unit>_archive, <unit>_header and, if it is ours, <unit>_own_name
#   selection  names from GPUMALLOC_ALLOCATORS that must exist
cmake_minimum_required(VERSION 3.25)
include(${CMAKE_CURRENT_LIST_DIR}/Names.cmake)
include(${PLAN})

set(known ${own_names})
foreach(name IN LISTS own_names)
  set(owner_of_${name} "the built-in backend '${name}'")
endforeach()
set(owner_of_all "the command line, where it means every backend")
set(owner_of_none "the results, where it means no backend")

foreach(unit IN LISTS units)
  # bench/backend_names.hpp writes this.
  file(STRINGS "${${unit}_archive}" names REGEX "^gpumalloc-backends:.*,$" LIMIT_COUNT 1)
  if(NOT names)
    message(FATAL_ERROR "Cannot find the backends' names in ${${unit}_archive}.")
  endif()
  string(REPLACE "gpumalloc-backends:" "" names "${names}")
  string(REGEX MATCHALL "[^,]+" names "${names}")

  foreach(name IN LISTS names)
    gpumalloc_canonical_name(canonical "${name}")
    if(canonical STREQUAL "${${unit}_own_name}")
      unset(${unit}_own_name)
    elseif(DEFINED owner_of_${canonical})
      message(SEND_ERROR "The backend name '${name}' in ${${unit}_header} is already taken by "
        "${owner_of_${canonical}}. Names ignore case, and treat _ as -.")
    else()
      set(owner_of_${canonical} "'${name}' in ${${unit}_header}")
      list(APPEND known ${canonical})
    endif()
  endforeach()
endforeach()

gpumalloc_find_wrong_names(complaint GPUMALLOC_ALLOCATORS "${selection}" "${known}")
if(NOT complaint STREQUAL "")
  message(FATAL_ERROR "${complaint}")
endif()
