# What a user of gpumalloc::allocators needs. It depends on that user's CMake, so the installed
# package works it out anew. BUILD_INTERFACE keeps it out of an export, and is void when imported.
function(gpumalloc_add_usage target)
  # Only the toolkit's headers: the program chooses between the static and the shared runtime.
  target_link_libraries(${target} INTERFACE $<BUILD_INTERFACE:CUDA::toolkit>)
  target_compile_features(${target} INTERFACE $<BUILD_INTERFACE:cxx_std_20>)
  if(CMAKE_VERSION VERSION_GREATER_EQUAL 3.25.2)
    target_compile_features(${target} INTERFACE $<BUILD_INTERFACE:cuda_std_20>)
  else()
    # It does not know that nvcc has C++20.
    target_compile_options(${target} INTERFACE
      $<BUILD_INTERFACE:$<$<COMPILE_LANGUAGE:CUDA>:-std=c++20>>)
  endif()
endfunction()
