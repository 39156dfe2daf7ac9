# The library that moves a private server's clock. server_clock.cpp embeds it, so that samesink stays one file.
add_library(samesink_clock MODULE ${CMAKE_CURRENT_LIST_DIR}/preload.cpp)
list(APPEND taken_sources ${CMAKE_CURRENT_LIST_DIR}/preload.cpp)
target_include_directories(samesink_clock PRIVATE ${PROJECT_SOURCE_DIR})
# It is loaded into other people's programs, which have neither a sanitizer's runtime nor that of C++.
target_compile_options(samesink_clock PRIVATE -fno-sanitize=all -fno-exceptions)
target_link_options(samesink_clock PRIVATE -fno-sanitize=all -s LINKER:--as-needed LINKER:-z,now)

set(clock_library ${PROJECT_BINARY_DIR}/libsamesink_clock.so)
set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/server_clock.cpp PROPERTIES
  COMPILE_DEFINITIONS SAMESINK_CLOCK_LIBRARY="${clock_library}"
  OBJECT_DEPENDS ${clock_library}
  SKIP_UNITY_BUILD_INCLUSION ON)
