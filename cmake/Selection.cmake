# Which of the project's own backends are built.
set(GPUMALLOC_ALLOCATORS "" CACHE STRING "Build only these backends and the floor; empty is all")
string(REGEX MATCHALL "[^,; ]+" gpumalloc_selection "${GPUMALLOC_ALLOCATORS}")

# As bench::canonical_name.
function(gpumalloc_canonical_name out typed)
  string(TOLOWER "${typed}" name)
  string(REPLACE "_" "-" name "${name}")
  if(name STREQUAL "cudamalloc")
    set(name cuda-malloc)
  elseif(name STREQUAL "bump+debr")
    set(name bump-debr)
  endif()
  set(${out} "${name}" PARENT_SCOPE)
endfunction()

function(gpumalloc_is_selected out name)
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
# compiled, so with any of those the registry makes this check.
function(gpumalloc_check_selection)
  get_property(known GLOBAL PROPERTY GPUMALLOC_OWN_NAMES)
  foreach(typed IN LISTS gpumalloc_selection)
    gpumalloc_canonical_name(name "${typed}")
    if(NOT name IN_LIST known AND NOT name STREQUAL "all" AND NOT GPUMALLOC_EXTRA_ALLOCATORS)
      list(JOIN known ", " names)
      message(SEND_ERROR
        "GPUMALLOC_ALLOCATORS: no backend is named '${typed}'. The names are: ${names}.")
    endif()
  endforeach()
endfunction()
