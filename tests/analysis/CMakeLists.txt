cltape_test(analysis USES cltape_analysis cltape_backends cltape_test_support)
target_compile_definitions(analysis_test PRIVATE CLTAPE_SOURCE="${PROJECT_SOURCE_DIR}")
