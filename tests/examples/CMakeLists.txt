cltape_test(examples USES cltape_test_support)
add_dependencies(examples_test cltape_examples)
target_compile_definitions(examples_test PRIVATE
  CLTAPE_EXAMPLES="$<TARGET_FILE_DIR:saxpy>"
  CLTAPE_SOURCE="${PROJECT_SOURCE_DIR}")
