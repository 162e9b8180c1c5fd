# What a real GPU answered, held against the simulator and the replayer. scripts/on-device makes the files.
add_executable(survey)
cltape_test_sources(survey survey.cc late_sources.cc)
set_target_properties(survey PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(survey PRIVATE cltape_test_host)

cltape_test(device USES cltape_test_support)
add_dependencies(device_test survey saxpy program_tricky)
target_compile_definitions(device_test PRIVATE
  CLTAPE_DEVICE_FILES="${CMAKE_CURRENT_SOURCE_DIR}"
  CLTAPE_SAXPY="$<TARGET_FILE:saxpy>"
  CLTAPE_SURVEY="$<TARGET_FILE:survey>"
  CLTAPE_TRICKY="$<TARGET_FILE:program_tricky>")
