find_package(rapidcheck REQUIRED)

# A small host program, and random ones. The simulator's tests use them too.
add_library(cltape_test_host STATIC)
cltape_test_sources(cltape_test_host host.cc random_program.cc)
target_link_libraries(cltape_test_host PUBLIC cltape::cltape cltape_test_support GTest::gmock)

cltape_test(recorder USES cltape_test_host rapidcheck)
