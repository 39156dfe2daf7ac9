# The headers of libpqxx 7.8 and later fit only the C++ standard that the library was built for: from C++20 on, its
# exceptions take a std::source_location. So the one file that includes them is compiled as C++17 wherever that links,
# as on Debian 12 and Ubuntu 24.04.
file(CONFIGURE OUTPUT pqxx_probe.cpp CONTENT [[
#include <pqxx/except>
int main() { throw pqxx::conversion_error("probe"); }
]])
try_compile(pqxx_is_cxx17 ${PROJECT_BINARY_DIR}/pqxx_probe ${PROJECT_BINARY_DIR}/pqxx_probe.cpp
  CXX_STANDARD 17 LINK_LIBRARIES PkgConfig::libpqxx PkgConfig::libpq)

set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/connection.cpp PROPERTIES
  COMPILE_OPTIONS $<$<BOOL:${pqxx_is_cxx17}>:-std=c++17>
  SKIP_UNITY_BUILD_INCLUSION ON)
