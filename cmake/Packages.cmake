# `cpack` in the build folder makes a .tar.gz, and a .deb where Debian's tools are.
set(CPACK_GENERATOR TGZ)
find_program(GPUMALLOC_DPKG_SHLIBDEPS dpkg-shlibdeps)
mark_as_advanced(GPUMALLOC_DPKG_SHLIBDEPS)
if(GPUMALLOC_DPKG_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()
# A source package would take in the build folders; `git archive` does not.
set(CPACK_SOURCE_GENERATOR "")

set(CPACK_PACKAGE_VENDOR "The gpumalloc-bench project")
set(CPACK_PACKAGE_CONTACT "${CPACK_PACKAGE_VENDOR}" CACHE STRING "The maintainer of the .deb")
set(CPACK_PACKAGE_DESCRIPTION
  "The benchmark's driver and plot script, and its allocators as a header-only\nCUDA library.")
set(CPACK_PACKAGE_FILE_NAME
  ${PROJECT_NAME}-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "python3 (>= 3.10), python3-matplotlib (>= 3.10)")
include(CPack)
