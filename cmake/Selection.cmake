# Which of the project's own backends are built.
include(${CMAKE_CURRENT_LIST_DIR}/Names.cmake)

set(GPUMALLOC_ALLOCATORS "" CACHE STRING "Build only these backends and the floor; empty is all")
set(GPUMALLOC_BACKENDS "" CACHE STRING "The same as GPUMALLOC_ALLOCATORS, where that is empty")

if(GPUMALLOC_ALLOCATORS STREQUAL "" AND GPUMALLOC_BACKENDS)
  set(gpumalloc_selection_option GPUMALLOC_BACKENDS)
else()
  set(gpumalloc_selection_option GPUMALLOC_ALLOCATORS)
endif()
string(REGEX MATCHALL "[^,; ]+" gpumalloc_selection "${${gpumalloc_selection_option}}")

function(gpumalloc_is_selected out name)
  gpumalloc_canonical_name(name ${name})
  set(selected FALSE)
  if(gpumalloc_selection STREQUAL "" OR name STREQUAL "floor")
    set(selected TRUE)
  endif()
  foreach(typed IN LISTS gpumalloc_selection)
    gpumalloc_canonical_name(wanted "${typed}")
    if(wanted STREQUAL name OR wanted STREQUAL "all")
      set(selected TRUE)
    endif()
  endforeach()
  set(${out} ${selected} PARENT_SCOPE)
endfunction()

# After every allocator has been added. The names of outside ones are known only once they have been
# compiled, so with any of those CheckNames.cmake checks GPUMALLOC_ALLOCATORS, and nothing checks
# GPUMALLOC_BACKENDS.
function(gpumalloc_check_selection)
  get_property(known GLOBAL PROPERTY GPUMALLOC_OWN_NAMES)
  gpumalloc_find_wrong_names(complaint
    ${gpumalloc_selection_option} "${gpumalloc_selection}" "${known}")
  if(complaint STREQUAL "" OR NOT GPUMALLOC_EXTRA_ALLOCATORS STREQUAL "")
    return()
  elseif(gpumalloc_selection_option STREQUAL "GPUMALLOC_BACKENDS")
    # Build scripts may rely on this option to pass over a wrong name.
    message(WARNING "${complaint}")
  else()
    message(FATAL_ERROR "${complaint}")
  endif()
endfunction()
