option(CLTAPE_FUZZ "Build the trace reader's libFuzzer target; scripts/fuzz sets the flags that it needs" OFF)

add_library(cltape_test_traces STATIC)
cltape_test_sources(cltape_test_traces forged_trace.cc sample_trace.cc)
target_link_libraries(cltape_test_traces PUBLIC cltape_trace GTest::gmock)

cltape_test(trace USES cltape_test_traces cltape_test_support cltape::proto)
target_sources(trace_test PRIVATE messages.cc)
target_compile_definitions(trace_test PRIVATE CLTAPE_FORMAT_1_TRACE="${CMAKE_CURRENT_SOURCE_DIR}/format_1.cltape")

if(CLTAPE_FUZZ)
  add_executable(reader_fuzz reader_fuzz.cc)
  target_include_directories(reader_fuzz PRIVATE ${PROJECT_SOURCE_DIR} ..)
  target_link_libraries(reader_fuzz PRIVATE cltape_test_traces)
  target_link_options(reader_fuzz PRIVATE -fsanitize=fuzzer)
endif()
