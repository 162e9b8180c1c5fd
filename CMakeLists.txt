cmake_minimum_required(VERSION 3.25)
project(cltape VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "A mockable driver layer for OpenCL, with record and replay")

option(CLTAPE_BUILD_TESTS "Build cltape's tests" ${PROJECT_IS_TOP_LEVEL})

include(cmake/Settings.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)
include(cmake/CltapeTests.cmake)

add_subdirectory(api)
add_subdirectory(model)
add_subdirectory(trace)
add_subdirectory(backends)
add_subdirectory(recorder)
add_subdirectory(simulator)
add_subdirectory(analysis)
add_subdirectory(dropin)
add_subdirectory(testkit)
add_subdirectory(cli)

if(CLTAPE_BUILD_TESTS)
  enable_testing()
endif()

if(PROJECT_IS_TOP_LEVEL OR CLTAPE_BUILD_TESTS)
  add_subdirectory(examples)
endif()

if(CLTAPE_BUILD_TESTS)
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
