find_package(rapidcheck REQUIRED)

cltape_test(simulator USES cltape_test_host rapidcheck)
target_compile_definitions(simulator_test PRIVATE CLTAPE_SIMULATOR_FILES="${CMAKE_CURRENT_SOURCE_DIR}")
