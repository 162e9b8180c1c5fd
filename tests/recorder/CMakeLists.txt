find_package(rapidcheck REQUIRED)

# A small host program, and random ones. The simulator's tests use them too.
add_library(cltape_test_host STATIC host.cc random_program.cc)
target_include_directories(cltape_test_host PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_compile_options(cltape_test_host PRIVATE -O0)
target_link_libraries(cltape_test_host PUBLIC cltape::cltape cltape_test_support GTest::gmock)

cltape_test(recorder USES cltape_test_host rapidcheck)
