find_package(rapidcheck REQUIRED)

cltape_test(recorder USES cltape::cltape cltape_test_support rapidcheck)
target_sources(recorder_test PRIVATE host.cc random_program.cc)
