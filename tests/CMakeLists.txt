find_package(GTest REQUIRED)
include(GoogleTest)

add_compile_options(-O0)  # Test bodies compile three times as fast.
cltape_precompile(cltape_test_precompiled ${cltape_standard_headers} <gmock/gmock.h>)
target_link_libraries(cltape_test_precompiled PRIVATE GTest::gmock)

# cltape_test_sources(TARGET FILE...) is cltape_sources for code that uses GoogleTest.
function(cltape_test_sources target)
  cltape_sources(${target} ${ARGN})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  set_target_properties(${target} PROPERTIES
    UNITY_BUILD_MODE BATCH UNITY_BUILD_BATCH_SIZE 16 PRECOMPILE_HEADERS_REUSE_FROM cltape_test_precompiled)
endfunction()

# cltape_test(NAME [USES target...]) makes NAME_test from the *_test.cc files of this folder, and of those below it
# that are no suites of their own.
function(cltape_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" USES)
  file(GLOB sources CONFIGURE_DEPENDS *_test.cc */*_test.cc)
  file(GLOB suites RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
  foreach(suite IN LISTS suites)
    string(REPLACE CMakeLists.txt "[^/]*$" pattern /${suite})
    list(FILTER sources EXCLUDE REGEX ${pattern})
  endforeach()
  add_executable(${name}_test)
  cltape_test_sources(${name}_test ${sources})
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${name}_test PRIVATE ${arg_USES} GTest::gmock GTest::gtest_main)
  gtest_discover_tests(${name}_test TEST_PREFIX ${name}. DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 120
                       PROPERTIES TIMEOUT 300 ENVIRONMENT XDG_CONFIG_HOME=${PROJECT_BINARY_DIR}/tests/config)
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
