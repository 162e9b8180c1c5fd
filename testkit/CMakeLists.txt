# cltape::testkit: the only library that needs GoogleTest. It is built only for a target that links it.
cltape_library(testkit USES cltape::cltape)
add_library(cltape::testkit ALIAS cltape_testkit)
set_target_properties(cltape_testkit PROPERTIES EXCLUDE_FROM_ALL ON)
cltape_generate(cltape_testkit mock_backend.h)
target_compile_options(cltape_testkit PRIVATE -O0)  # Optimizing GoogleMock's templates would take minutes.

function(cltape_link_googletest)
  if(NOT TARGET GTest::gmock)
    find_package(GTest QUIET)
  endif()
  if(TARGET GTest::gmock)
    target_link_libraries(cltape_testkit PUBLIC GTest::gmock)
  else()
    message(STATUS "GoogleMock was not found, so cltape::testkit can't be built")
  endif()
endfunction()

# A program can hold only one GoogleTest, and an enclosing project may bring its own after it has added cltape.
if(PROJECT_IS_TOP_LEVEL OR TARGET GTest::gmock)
  cltape_link_googletest()
else()
  cmake_language(DEFER DIRECTORY ${CMAKE_SOURCE_DIR} CALL cltape_link_googletest)
endif()
