cmake_minimum_required(VERSION 3.25)
project(cltape VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "A mockable driver layer for OpenCL, with record and replay")

option(CLTAPE_BUILD_TESTS "Build cltape's tests" ${PROJECT_IS_TOP_LEVEL})
option(CLTAPE_BUILD_EXAMPLES "Build the examples, which need an OpenCL loader to link" ${PROJECT_IS_TOP_LEVEL})

include(cmake/Settings.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)
include(cmake/CltapeProto.cmake)
include(cmake/CltapeTests.cmake)

# In another project, only what its targets link is built.
if(NOT PROJECT_IS_TOP_LEVEL AND NOT CLTAPE_BUILD_TESTS)
  set_property(DIRECTORY PROPERTY EXCLUDE_FROM_ALL ON)
endif()

add_subdirectory(base)
add_subdirectory(api)
add_subdirectory(language)
add_subdirectory(model)
add_subdirectory(trace)
add_subdirectory(backends)
add_subdirectory(recorder)
add_subdirectory(engine)
add_subdirectory(simulator)
add_subdirectory(analysis)
add_subdirectory(dropin)
add_subdirectory(testkit)
if(cltape_has_command)
  add_subdirectory(cli)
  add_subdirectory(python)
endif()

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Install.cmake)
  include(cmake/Packages.cmake)
endif()

if(CLTAPE_BUILD_TESTS)
  enable_testing()
endif()

if(CLTAPE_BUILD_EXAMPLES OR CLTAPE_BUILD_TESTS)
  add_subdirectory(examples)
endif()

if(CLTAPE_BUILD_TESTS)
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
