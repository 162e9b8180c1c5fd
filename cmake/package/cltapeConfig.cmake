# find_package(cltape) gives cltape::cltape, cltape::opencl, cltape::testkit, cltape::proto and cltape::command, and the
# functions of CltapeTests.cmake.
if(CMAKE_VERSION VERSION_LESS 3.25)
  set(cltape_FOUND FALSE)
  set(cltape_NOT_FOUND_MESSAGE "cltape needs CMake 3.25 or later")
  return()
endif()
cmake_policy(VERSION 3.25)

include(CMakeFindDependencyMacro)
if(CMAKE_C_COMPILER_LOADED OR CMAKE_CXX_COMPILER_LOADED)
  find_dependency(Threads)
  find_path(CLTAPE_OPENCL_INCLUDE_DIR CL/cl_icd.h HINTS ${OpenCL_INCLUDE_DIR})
  if(NOT CLTAPE_OPENCL_INCLUDE_DIR)
    set(cltape_FOUND FALSE)
    set(cltape_NOT_FOUND_MESSAGE "OpenCL's headers are missing (on Debian or Ubuntu: apt install opencl-headers)")
    return()
  endif()
endif()

file(REAL_PATH "${CMAKE_CURRENT_LIST_DIR}" _cltape_folder)  # /lib is a link to /usr/lib, but there is no /share.
include("${_cltape_folder}/cltapeTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/CltapeTests.cmake")
set_property(TARGET cltape::internal_api cltape::opencl APPEND PROPERTY
             INTERFACE_INCLUDE_DIRECTORIES ${CLTAPE_OPENCL_INCLUDE_DIR})

if(CMAKE_CXX_COMPILER_LOADED AND NOT TARGET cltape::testkit)
  get_filename_component(_cltape_prefix "${_cltape_folder}/../../.." ABSOLUTE)
  add_subdirectory("${_cltape_prefix}/share/cltape/source" "${CMAKE_BINARY_DIR}/_cltape" EXCLUDE_FROM_ALL)
  unset(_cltape_prefix)
endif()
unset(_cltape_folder)

if(cltape_FIND_REQUIRED AND cltape_FIND_REQUIRED_testkit)
  set_property(GLOBAL PROPERTY CLTAPE_TESTKIT_REQUIRED ON)
endif()

foreach(_cltape_component IN LISTS cltape_FIND_COMPONENTS)
  if(cltape_FIND_REQUIRED_${_cltape_component} AND NOT TARGET cltape::${_cltape_component})
    set(cltape_FOUND FALSE)
    set(cltape_NOT_FOUND_MESSAGE "there is no target cltape::${_cltape_component}")
  endif()
endforeach()
