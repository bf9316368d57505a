# The same C++ names as the bare header has, with other contents and every option.
add_library(adapter_test_library STATIC ${CMAKE_CURRENT_LIST_DIR}/library.cpp)
gpumalloc_add_allocator(second-copy HEADER second.hpp TYPE Second RELOCATABLE
  INCLUDES include DEFINITIONS FROM_DEFINITION=2 FLAGS -DFROM_FLAG=30
  SOURCES source.cpp LIBRARIES adapter_test_library)
