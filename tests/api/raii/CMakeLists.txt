cltape_test(raii USES cltape::cltape cltape_test_support)
target_compile_definitions(raii_test PRIVATE CLTAPE_SOURCE="${PROJECT_SOURCE_DIR}")
set_source_files_properties(old_target_test.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
