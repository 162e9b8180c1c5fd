# A copy of this folder is a project of its own: cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX
cmake_minimum_required(VERSION 3.25)
if(CMAKE_CURRENT_SOURCE_DIR STREQUAL CMAKE_SOURCE_DIR)
  project(blur CXX)
  enable_testing()
  find_package(cltape REQUIRED)
endif()

find_package(GTest REQUIRED)
include(GoogleTest)

add_library(blur STATIC blur.cc blur_with_hpp.cc find_gpu.cc)
target_link_libraries(blur PRIVATE cltape::cltape ${CMAKE_DL_LIBS})

add_executable(blur_test blur_test.cc)
target_link_libraries(blur_test PRIVATE blur cltape::testkit cltape::opencl GTest::gtest_main)
gtest_discover_tests(blur_test TEST_PREFIX blur. DISCOVERY_MODE PRE_TEST)

# For a quick build.
target_compile_options(blur PRIVATE -O0)
target_compile_options(blur_test PRIVATE -O0)
