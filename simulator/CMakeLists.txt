cltape_library(simulator USES cltape_model Threads::Threads)

target_include_directories(cltape_simulator PRIVATE ${CLTAPE_JSON_INCLUDE_DIR})
set_source_files_properties(src/clinfo_json.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
