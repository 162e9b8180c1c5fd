# A user's project. scripts/test-package copies it out of the checkout, with examples/blur and examples/saxpy.c.
cmake_minimum_required(VERSION 3.25)
project(user C CXX)
enable_testing()

if(CLTAPE_URL)
  include(FetchContent)
  FetchContent_Declare(cltape GIT_REPOSITORY ${CLTAPE_URL} GIT_TAG main)

  # None of these may break cltape's build.
  set(CMAKE_CXX_VISIBILITY_PRESET hidden)
  set(CMAKE_PLAIN_POSTFIX d)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY_PLAIN ${CMAKE_BINARY_DIR}/programs)
  add_compile_definitions(CL_TARGET_OPENCL_VERSION=120)
  add_compile_options(-Wconversion -Werror)
  FetchContent_MakeAvailable(cltape)
  set_directory_properties(PROPERTIES COMPILE_DEFINITIONS "" COMPILE_OPTIONS "")
else()
  find_package(cltape 0.1 REQUIRED)
endif()

foreach(setting CMAKE_BUILD_TYPE CMAKE_CXX_FLAGS CMAKE_CXX_STANDARD CMAKE_UNITY_BUILD CMAKE_RUNTIME_OUTPUT_DIRECTORY)
  if(${setting})
    message(FATAL_ERROR "cltape has set ${setting}")
  endif()
endforeach()
if(TARGET GTest::gmock OR TARGET protobuf::libprotobuf)
  message(FATAL_ERROR "cltape has chosen a GoogleTest or a protobuf for this project")
endif()

add_subdirectory(blur)

add_executable(saxpy saxpy.c)
target_link_libraries(saxpy PRIVATE cltape::opencl)
cltape_add_sim_test(NAME saxpy COMMAND saxpy)

if(NOT CLTAPE_URL)
  file(WRITE ${CMAKE_BINARY_DIR}/messages.cc [[
    #include <cltape/trace.pb.h>
    int main() { cltape::proto::Exit exit; return exit.ParseFromString("\x08\x06") && exit.status() == 3 ? 0 : 1; }
  ]])
  add_executable(messages ${CMAKE_BINARY_DIR}/messages.cc)
  target_link_libraries(messages PRIVATE cltape::proto)
  add_test(NAME messages COMMAND messages)
endif()
