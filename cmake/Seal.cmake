# Gives an outside unit its own copy of everything that it defines; SealArchive.cmake says why.

# Sets `out` to the files of the static libraries that `unit` links, however indirectly. Ours and
# CUDA's are left out, since a process must have only one of each.
function(gpumalloc_static_libraries_of out unit)
  set(files "")
  set(seen gpumalloc_bench gpumalloc_simt)
  get_property(pending TARGET ${unit} PROPERTY LINK_LIBRARIES)
  while(NOT "${pending}" STREQUAL "")
    list(POP_FRONT pending library)
    string(REGEX REPLACE "^\\$<(LINK_ONLY|BUILD_INTERFACE):(.*)>$" "\\2" library "${library}")
    if(library IN_LIST seen OR library MATCHES "^CUDA::|cudart")
      continue()
    endif()
    list(APPEND seen "${library}")
    if(TARGET "${library}")
      get_property(type TARGET ${library} PROPERTY TYPE)
      get_property(location TARGET ${library} PROPERTY IMPORTED_LOCATION)
      get_property(further TARGET ${library} PROPERTY INTERFACE_LINK_LIBRARIES)
      list(APPEND pending ${further})
      if(type STREQUAL "STATIC_LIBRARY" OR location MATCHES "\\.a$")
        list(APPEND files $<TARGET_FILE:${library}>)
      endif()
    elseif(library MATCHES "^/.*\\.a$")
      list(APPEND files "${library}")
    endif()
  endwhile()
  set(${out} "${files}" PARENT_SCOPE)
endfunction()

# Adds the library <unit>_sealed, to be linked in place of `unit`.
function(gpumalloc_seal unit)
  gpumalloc_static_libraries_of(libraries ${unit})
  get_property(relocatable TARGET ${unit} PROPERTY CUDA_SEPARABLE_COMPILATION)
  if(relocatable AND GPUMALLOC_CUDA)
    # The device runtime registers itself with whichever device link it was part of.
    find_library(GPUMALLOC_CUDADEVRT libcudadevrt.a REQUIRED
      HINTS ${CUDAToolkit_LIBRARY_DIR} ${CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES})
    mark_as_advanced(GPUMALLOC_CUDADEVRT)
    list(APPEND libraries ${GPUMALLOC_CUDADEVRT})
  endif()

  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/SealArchive.cmake)
  set(object ${CMAKE_CURRENT_BINARY_DIR}/units/${unit}-$<CONFIG>.o)
  add_custom_command(OUTPUT ${object}
    COMMAND ${CMAKE_COMMAND} -DLINKER=${CMAKE_LINKER} -DNM=${CMAKE_NM} -DOBJCOPY=${CMAKE_OBJCOPY}
      -DARCHIVE=$<TARGET_FILE:${unit}> "-DLIBRARIES=${libraries}" -DSUFFIX=.${unit}
      -DOUTPUT=${object} -P ${script}
    DEPENDS ${unit} ${libraries} ${script}
    COMMENT "Sealing ${unit}"
    VERBATIM)
  add_library(${unit}_sealed STATIC EXCLUDE_FROM_ALL ${object})
  set_target_properties(${unit}_sealed PROPERTIES
    LINKER_LANGUAGE CXX CUDA_RESOLVE_DEVICE_SYMBOLS OFF)

  get_property(links TARGET ${unit} PROPERTY LINK_LIBRARIES)
  target_link_libraries(${unit}_sealed PRIVATE ${links})
  # From link_directories() or target_link_directories(), for libraries that are given by name.
  get_property(folders TARGET ${unit} PROPERTY LINK_DIRECTORIES)
  list(TRANSFORM folders PREPEND -L)
  target_link_libraries(${unit}_sealed PRIVATE ${folders})
endfunction()
