cmake_minimum_required(VERSION 3.22)
project(samesink VERSION 0.1.0 LANGUAGES CXX DESCRIPTION "Tests whether a data pipeline is idempotent")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")

option(SAMESINK_TESTS "Build the tests" ON)
option(SAMESINK_FUZZERS "Build tests/fuzz with libFuzzer; see ci/fuzz" OFF)
option(SAMESINK_WERROR "Treat compiler warnings as errors" OFF)

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Boost 1.74 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(rapidcheck REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(ZLIB REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)
find_path(MUSTACHE_INCLUDE_DIR kainjow/mustache.hpp REQUIRED)
add_library(mustache INTERFACE IMPORTED)
target_include_directories(mustache INTERFACE ${MUSTACHE_INCLUDE_DIR})
foreach(package cpp-httplib hiredis libmariadb libpq libpqxx libseccomp libxxhash pugixml tomlplusplus)
  pkg_check_modules(${package} REQUIRED IMPORTED_TARGET ${package})
endforeach()
include(adapters/sinks/postgres/pqxx.cmake)

# Designated initialisers leave fields at their defaults on purpose.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)
# Bytes behave alike on both architectures.
add_compile_options($<$<STREQUAL:${CMAKE_SYSTEM_PROCESSOR},aarch64>:-fsigned-char>)
if(SAMESINK_WERROR)
  add_compile_options(-Werror)
endif()

# Each folder's files are compiled as one, since most of the compiler's time goes on the library headers that they
# share. -DSAMESINK_UNITY=OFF suits editing one file at a time.
option(SAMESINK_UNITY "Compile each folder as one unit" ON)
function(samesink_group_by_folder target)
  get_target_property(sources ${target} SOURCES)
  foreach(source ${sources})
    get_filename_component(folder ${source} DIRECTORY)
    get_filename_component(group ${folder} NAME)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${SAMESINK_UNITY} UNITY_BUILD_MODE GROUP)
  # GCC takes a private class in an included source file for one in a header.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endfunction()

# samesink_library(NAME FOLDER LINKS...) takes the sources below FOLDER that no earlier library has. Each links only
# those declared before it, and ci/lint holds includes to the same order.
function(samesink_library name folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(REMOVE_ITEM sources ${taken_sources} "")
  set(taken_sources ${taken_sources} ${sources} PARENT_SCOPE)
  add_library(samesink_${name} STATIC ${sources})
  target_include_directories(samesink_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(samesink_${name} ${ARGN})
  samesink_group_by_folder(samesink_${name})
endfunction()

samesink_library(base adapters/base
  PUBLIC fmt::fmt PRIVATE Boost::headers PkgConfig::tomlplusplus PkgConfig::libxxhash)
samesink_library(scenarios scenarios PUBLIC samesink_base PRIVATE Boost::headers rapidcheck)
include(adapters/sinks/clock/clock.cmake)
samesink_library(adapters adapters
  PUBLIC samesink_scenarios Threads::Threads nlohmann_json::nlohmann_json
  PRIVATE Boost::headers spdlog::spdlog SQLite::SQLite3 ZLIB::ZLIB ${CSV_LIBRARY}
          PkgConfig::cpp-httplib PkgConfig::hiredis PkgConfig::libmariadb PkgConfig::libpqxx PkgConfig::libpq)
include(adapters/sinks/python/scripts.cmake)
add_dependencies(samesink_adapters samesink_clock)
samesink_library(reports reports PUBLIC samesink_adapters PRIVATE Boost::headers mustache PkgConfig::pugixml)
samesink_library(spec harness/spec PUBLIC samesink_reports PRIVATE Boost::headers)
samesink_library(engine harness/engine PUBLIC samesink_spec PRIVATE Boost::headers)
samesink_library(explain harness/explain PUBLIC samesink_engine PRIVATE Boost::headers)
samesink_library(machine harness/machine PUBLIC samesink_engine PRIVATE Boost::headers PkgConfig::libseccomp)
set(fork_server ${PROJECT_SOURCE_DIR}/harness/machine/launchers/fork_server.py)
set_source_files_properties(harness/machine/launchers/fork_server.cpp PROPERTIES
  COMPILE_DEFINITIONS SAMESINK_FORK_SERVER="${fork_server}" OBJECT_DEPENDS ${fork_server} SKIP_UNITY_BUILD_INCLUSION ON)
set(line_marks ${PROJECT_SOURCE_DIR}/harness/machine/line_marks.py)
set_source_files_properties(harness/machine/line_marks.cpp PROPERTIES
  COMPILE_DEFINITIONS SAMESINK_LINE_MARKS="${line_marks}" OBJECT_DEPENDS ${line_marks} SKIP_UNITY_BUILD_INCLUSION ON)

# Shards must come from one build of samesink.
file(GLOB_RECURSE all_sources CONFIGURE_DEPENDS adapters/* harness/* reports/* scenarios/*)
list(JOIN all_sources "\n" source_list)
file(CONFIGURE OUTPUT sources.txt CONTENT "${source_list}")
add_custom_command(OUTPUT source_digest.cpp DEPENDS ${all_sources}
  COMMAND ${CMAKE_COMMAND} -DLIST=sources.txt -DOUTPUT=source_digest.cpp
          -P ${PROJECT_SOURCE_DIR}/harness/cli/source_digest.cmake)

file(GLOB_RECURSE command_sources CONFIGURE_DEPENDS harness/cli/*.cpp)
add_executable(samesink ${command_sources})
samesink_group_by_folder(samesink)
target_sources(samesink PRIVATE ${PROJECT_BINARY_DIR}/source_digest.cpp)
target_link_libraries(samesink PRIVATE samesink_explain samesink_machine Boost::headers CLI11::CLI11)
target_compile_definitions(samesink PRIVATE SAMESINK_VERSION="${PROJECT_VERSION}")

if(SAMESINK_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

# A wheel takes only the program, inside its Python package.
if(SKBUILD)
  install(TARGETS samesink DESTINATION samesink/bin)
  return()
endif()

include(GNUInstallDirs)
install(TARGETS samesink)
install(FILES README.md TYPE DOC OPTIONAL)
install(DIRECTORY docs examples TYPE DOC PATTERN .samesink EXCLUDE PATTERN __pycache__ EXCLUDE)
install(DIRECTORY ci/templates DESTINATION ${CMAKE_INSTALL_DOCDIR}/ci)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The samesink project")
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_FILE_NAME samesink-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "Runs a pipeline under reruns, redelivery, crashes and races, and compares\nwhat it wrote with a clean run.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Each is needed only by one sink, which names the package when it is missing.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "mariadb-server, postgresql, python3-venv, redis-server")
include(CPack)
