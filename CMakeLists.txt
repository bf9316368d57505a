cmake_minimum_required(VERSION 3.25)
project(gpumalloc-bench VERSION 0.1.0 LANGUAGES CXX)

option(GPUMALLOC_TESTS "Build the tests" OFF)
set(GPUMALLOC_BACKENDS "" CACHE STRING "Build only these backends and the floor; empty is all")

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Registry.cmake)

add_subdirectory(simt)
add_subdirectory(bench)
add_subdirectory(conformance)
add_subdirectory(workloads)
add_subdirectory(allocators)
gpumalloc_add_registry(gpumalloc_registry)
add_subdirectory(apps/gpumalloc-bench)

if(GPUMALLOC_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
