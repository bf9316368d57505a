# The directory scope of one outside header or CMake file, which gpumalloc_add_adapters names.
if(gpumalloc_adapter_file MATCHES "\\.cmake$")
  include(${gpumalloc_adapter_file})
  return()
endif()

# Only a label for the target: the header names its backends itself.
cmake_path(GET gpumalloc_adapter_file STEM stem)
string(MAKE_C_IDENTIFIER "adapter_${stem}" label)
while(TARGET gpumalloc_allocator_${label})
  string(APPEND label _again)
endwhile()
gpumalloc_add_allocator(${label} HEADER ${gpumalloc_adapter_file})
