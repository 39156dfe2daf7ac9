find_package(GTest REQUIRED)
include(GoogleTest)

# Test bodies are not worth the time that optimising them fully takes.
add_compile_options(-Og)

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support})
target_link_libraries(test_support PUBLIC samesink_adapters GTest::gmock rapidcheck)
target_compile_definitions(test_support PUBLIC SAMESINK_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

function(samesink_tests folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(sources)
    add_executable(${folder}_tests ${sources})
    samesink_group_by_folder(${folder}_tests)
    target_link_libraries(${folder}_tests PRIVATE test_support GTest::gmock_main ${ARGN})
    gtest_discover_tests(${folder}_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                         PROPERTIES TIMEOUT 600 LABELS ${folder})
  endif()
endfunction()

samesink_tests(base)
samesink_tests(scenarios)
samesink_tests(adapters SQLite::SQLite3 ZLIB::ZLIB)
samesink_tests(reports samesink_reports PkgConfig::pugixml)
samesink_tests(harness samesink_explain samesink_machine)
samesink_tests(sim samesink_machine)
samesink_tests(e2e)
add_dependencies(e2e_tests samesink)
target_compile_definitions(e2e_tests PRIVATE SAMESINK_PROGRAM="$<TARGET_FILE:samesink>")

# These run the program as its users do.
find_program(PYTHON python3 HINTS /usr/bin REQUIRED)
function(samesink_script_test name script)
  add_test(NAME ${name} COMMAND ${PYTHON} -B ${script} ${ARGN})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "SAMESINK=$<TARGET_FILE:samesink>" TIMEOUT 1800 LABELS e2e
                       SKIP_RETURN_CODE 77)
endfunction()

file(GLOB scripts CONFIGURE_DEPENDS e2e/*_test.py)
foreach(script ${scripts})
  get_filename_component(name ${script} NAME_WE)
  samesink_script_test(e2e.${name} ${script})
endforeach()
samesink_script_test(oracle ${CMAKE_CURRENT_SOURCE_DIR}/oracle/oracle.py)

# Without libFuzzer they are still compiled, so that they keep up with the code and clang-tidy knows their flags.
file(GLOB fuzzers CONFIGURE_DEPENDS fuzz/*_fuzzer.cpp)
foreach(source ${fuzzers})
  get_filename_component(fuzzer ${source} NAME_WE)
  if(SAMESINK_FUZZERS)
    add_executable(${fuzzer} ${source})
    target_link_options(${fuzzer} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(${fuzzer} OBJECT ${source})
  endif()
  target_link_libraries(${fuzzer} PRIVATE samesink_reports)
endforeach()
