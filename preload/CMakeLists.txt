# libgpumalloc, which puts another allocator under an unchanged program.
if(NOT GPUMALLOC_CUDA)
  return()
endif()
include(GNUInstallDirs)
include(${PROJECT_SOURCE_DIR}/cmake/Compression.cmake)

add_library(gpumalloc_images STATIC
  images/cubin.cpp images/fatbin.cpp images/ptx.cpp images/rewrite.cpp)
target_include_directories(gpumalloc_images PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(gpumalloc_images PRIVATE gpumalloc_unpacking gpumalloc_warnings)
set_target_properties(gpumalloc_images PROPERTIES POSITION_INDEPENDENT_CODE ON)
gpumalloc_unity_build(gpumalloc_images)

gpumalloc_add_fatbin(gpumalloc_entry_points fatbin allocators/built_in.cu)

add_library(gpumalloc_preload SHARED
  hooks/calls.cpp hooks/deep_binding.cpp hooks/exports.cpp hooks/table.cpp
  runtime/cache.cpp runtime/driver.cpp runtime/heaps.cpp runtime/kernel_times.cpp
  runtime/null_watch.cpp runtime/recorder.cpp runtime/relink.cpp runtime/report.cpp
  runtime/settings.cpp ${fatbin})
gpumalloc_unity_build(gpumalloc_preload)
set_source_files_properties(runtime/settings.cpp PROPERTIES
  COMPILE_DEFINITIONS GPUMALLOC_FATBIN="${fatbin}" OBJECT_DEPENDS ${fatbin})
set_source_files_properties(hooks/exports.cpp PROPERTIES
  COMPILE_OPTIONS "-O2;-foptimize-sibling-calls;-fno-sanitize=all")
target_include_directories(gpumalloc_preload SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(gpumalloc_preload PRIVATE
  gpumalloc_images nlohmann_json::nlohmann_json gpumalloc_warnings ${CMAKE_DL_LIBS})
gpumalloc_keep_to_itself(gpumalloc_preload ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(gpumalloc_preload PROPERTIES OUTPUT_NAME gpumalloc SUFFIX .so.0
  EXPORT_NAME preload LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
add_library(gpumalloc::preload ALIAS gpumalloc_preload)
target_sources(gpumalloc_preload INTERFACE
  $<BUILD_INTERFACE:$<TARGET_OBJECTS:gpumalloc_anchor>>
  $<INSTALL_INTERFACE:$<INSTALL_PREFIX>/${CMAKE_INSTALL_LIBDIR}/libgpumalloc-anchor.o>)

find_path(GPUMALLOC_CUPTI_INCLUDE cupti.h HINTS ${CUDAToolkit_INCLUDE_DIRS}
  ${CUDAToolkit_BIN_DIR}/../extras/CUPTI/include)
mark_as_advanced(GPUMALLOC_CUPTI_INCLUDE)
if(GPUMALLOC_CUPTI_INCLUDE AND CUDA_cupti_LIBRARY)
  cmake_path(GET CUDA_cupti_LIBRARY PARENT_PATH folder)
  target_compile_definitions(gpumalloc_preload PRIVATE GPUMALLOC_CUPTI="${folder}")
  target_include_directories(gpumalloc_preload SYSTEM PRIVATE ${GPUMALLOC_CUPTI_INCLUDE})
else()
  message(WARNING "The CUDA Toolkit has no CUPTI, so `gpumalloc-bench program` will not work.")
endif()

# What -lgpumalloc finds. The program calls nothing of the library's by name, so a linker that
# drops unused libraries needs an object that does.
add_library(gpumalloc_anchor OBJECT anchor.cpp)
set_target_properties(gpumalloc_anchor PROPERTIES
  POSITION_INDEPENDENT_CODE ON INTERPROCEDURAL_OPTIMIZATION OFF)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/lib/libgpumalloc.so
  CONTENT "/* GNU ld script */\nINPUT(libgpumalloc-anchor.o libgpumalloc.so.0)\n")
add_dependencies(gpumalloc_preload gpumalloc_anchor)
add_custom_command(TARGET gpumalloc_preload POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_OBJECTS:gpumalloc_anchor>
    ${PROJECT_BINARY_DIR}/lib/libgpumalloc-anchor.o
  VERBATIM)
