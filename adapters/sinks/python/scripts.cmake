# The program carries its Python scripts as text, so that samesink stays one file.
file(GLOB python_scripts CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/scripts/*.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${python_scripts})
set(python_entries "")
foreach(script ${python_scripts})
  get_filename_component(name ${script} NAME)
  file(READ ${script} text)
  string(APPEND python_entries "{\"${name}\", R\"script(${text})script\"},\n")
endforeach()
file(CONFIGURE OUTPUT python_scripts.cpp @ONLY CONTENT [[
#include "adapters/sinks/python/scripts.h"
std::vector<samesink::python::Script> samesink::python::all_scripts() { return {@python_entries@}; }
]])
target_sources(samesink_adapters PRIVATE ${PROJECT_BINARY_DIR}/python_scripts.cpp)
