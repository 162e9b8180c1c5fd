cltape_test(testkit USES cltape::testkit cltape::opencl cltape_test_support)
cltape_generate(testkit_test mock_functions.cc)
target_compile_definitions(testkit_test PRIVATE CLTAPE_SOURCE="${PROJECT_SOURCE_DIR}" CLTAPE_CXX="${CMAKE_CXX_COMPILER}")

add_subdirectory(fixtures)
