# Libraries come from the system where it has them, else from their repositories at pinned
# releases, since cluster users have no root.
include(FetchContent)

# CMake 4 otherwise refuses the releases that name a very old CMake as their minimum.
set(CMAKE_POLICY_VERSION_MINIMUM 3.5)

# Downloads a release and adds it to the build. Further arguments go to FetchContent_Declare.
macro(gpumalloc_fetch name repository tag)
  message(STATUS "${name} is not installed: using ${repository} at ${tag}")
  FetchContent_Declare(${name}
    GIT_REPOSITORY https://github.com/${repository}.git GIT_TAG ${tag} GIT_SHALLOW ON
    SYSTEM ${ARGN})
  FetchContent_MakeAvailable(${name})
endmacro()

find_package(CLI11 2.1 CONFIG QUIET)
if(NOT CLI11_FOUND)
  gpumalloc_fetch(CLI11 CLIUtils/CLI11 v2.1.2)
endif()

find_package(nlohmann_json 3.11 CONFIG QUIET)
if(NOT nlohmann_json_FOUND)
  gpumalloc_fetch(nlohmann_json nlohmann/json v3.11.2)
endif()

find_package(fmt 9.1 CONFIG QUIET)
if(NOT fmt_FOUND)
  gpumalloc_fetch(fmt fmtlib/fmt 9.1.0)
  add_library(gpumalloc_fmt INTERFACE)
  target_link_libraries(gpumalloc_fmt INTERFACE fmt::fmt)
elseif(fmt_VERSION VERSION_LESS 13)
  add_library(gpumalloc_fmt STATIC ${CMAKE_CURRENT_LIST_DIR}/fmt_engine.cpp)
  target_include_directories(gpumalloc_fmt SYSTEM PUBLIC
    $<TARGET_PROPERTY:fmt::fmt-header-only,INTERFACE_INCLUDE_DIRECTORIES>)
else()
  # Slower to compile, but fmt_engine.cpp names internals that a later release may move.
  add_library(gpumalloc_fmt INTERFACE)
  target_link_libraries(gpumalloc_fmt INTERFACE fmt::fmt-header-only)
endif()

find_package(ZLIB 1.2.7 QUIET)
if(NOT ZLIB_FOUND)
  enable_language(C)
  set(SKIP_INSTALL_ALL ON)
  set(ZLIB_BUILD_EXAMPLES OFF CACHE BOOL "Build zlib's examples")
  gpumalloc_fetch(zlib madler/zlib v1.3.1)
  set_target_properties(zlib PROPERTIES EXCLUDE_FROM_ALL ON)
  add_library(ZLIB::ZLIB ALIAS zlibstatic)
endif()

option(Boost_USE_STATIC_LIBS "So that a binary built on a login node runs on a compute node" ON)
find_package(Boost 1.74 CONFIG QUIET COMPONENTS context)
if(NOT TARGET Boost::context)
  # Context and the header-only modules that it needs, a small part of Boost. Its pooled stacks are
  # not used here, and would bring in several modules more.
  add_library(Boost::pool INTERFACE IMPORTED GLOBAL)
  foreach(module IN ITEMS
      assert config core move mp11 predef smart_ptr static_assert throw_exception type_traits context)
    gpumalloc_fetch(boost_${module} boostorg/${module} boost-1.81.0)
  endforeach()
endif()

if(GPUMALLOC_TESTS)
  find_package(GTest 1.12 CONFIG QUIET)
  if(NOT TARGET GTest::gmock)
    set(INSTALL_GTEST OFF)
    gpumalloc_fetch(googletest google/googletest release-1.12.1)
  endif()
endif()
