# Defines gpumalloc::allocators.
if(NOT TARGET gpumalloc::allocators)
  include("${CMAKE_CURRENT_LIST_DIR}/gpumalloc-targets.cmake")
  include("${CMAKE_CURRENT_LIST_DIR}/LibraryUsage.cmake")
  gpumalloc_add_usage(gpumalloc::allocators)
endif()
