# gpumalloc::allocators, the headers of allocators/ and of simt/ beneath them.
include(${CMAKE_CURRENT_LIST_DIR}/LibraryUsage.cmake)

add_library(gpumalloc_allocators INTERFACE)
add_library(gpumalloc::allocators ALIAS gpumalloc_allocators)
set_target_properties(gpumalloc_allocators PROPERTIES EXPORT_NAME allocators)
target_include_directories(gpumalloc_allocators INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)

# A project that builds the driver without CUDA can still install the headers.
if(NOT PROJECT_IS_TOP_LEVEL AND (GPUMALLOC_CUDA OR NOT GPUMALLOC_DRIVER))
  gpumalloc_add_usage(gpumalloc_allocators)
endif()
