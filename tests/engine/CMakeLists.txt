cltape_test(engine USES cltape_test_host)
target_compile_definitions(engine_test PRIVATE CLTAPE_EXAMPLES="${PROJECT_BINARY_DIR}/examples")
add_dependencies(engine_test cltape_command cltape_examples)
