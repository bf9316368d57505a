include(GoogleTest)

gpumalloc_add_allocator(broken HEADER tests/broken/backends.hpp
  TYPE broken::Overlap broken::Misalign broken::Bounds broken::Scribble broken::Fault broken::Hang
       broken::Deadlock broken::Leaking)
gpumalloc_add_registry(gpumalloc_broken_registry)

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/driver/CMakeLists.txt)
add_subdirectory(driver)
endif()
