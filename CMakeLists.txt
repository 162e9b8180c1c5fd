cmake_minimum_required(VERSION 3.25)
project(cltape VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "A mockable driver layer for OpenCL, with record and replay")

option(CLTAPE_BUILD_TESTS "Build cltape's tests and examples" ${PROJECT_IS_TOP_LEVEL})

include(cmake/Settings.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)

foreach(folder api model trace backends recorder dropin cli)
  if(EXISTS ${PROJECT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
endforeach()

if(CLTAPE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
