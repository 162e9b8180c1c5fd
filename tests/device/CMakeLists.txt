# What a real GPU answered, held against the simulator and the replayer. scripts/on-device makes the files.
add_executable(survey survey.cc)
set_target_properties(survey PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(survey PRIVATE -O0)
target_link_libraries(survey PRIVATE cltape_test_host)
