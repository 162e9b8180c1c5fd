# Links cltape_testkit to the GoogleMock of the project that uses it.
function(_cltape_link_googletest)
  if(NOT TARGET GTest::gmock)
    find_package(GTest QUIET)
  endif()
  if(TARGET GTest::gmock)
    target_link_libraries(cltape_testkit PUBLIC GTest::gmock)
  else()
    get_property(required GLOBAL PROPERTY CLTAPE_TESTKIT_REQUIRED)
    set(level STATUS)
    if(required)
      set(level FATAL_ERROR)
    endif()
    message(${level} "GoogleMock was not found, so cltape::testkit can't be built")
  endif()
endfunction()

target_link_libraries(cltape_testkit PUBLIC cltape::internal_heap)
target_compile_options(cltape_testkit PRIVATE -O0)  # Optimizing GoogleMock's templates would take minutes.

# A program can hold only one GoogleTest, and an enclosing project may bring its own after it has added cltape.
if(cltape_IS_TOP_LEVEL OR TARGET GTest::gmock)
  _cltape_link_googletest()
else()
  cmake_language(DEFER DIRECTORY ${CMAKE_SOURCE_DIR} CALL _cltape_link_googletest)
endif()
