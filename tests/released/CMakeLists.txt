# Traces that released versions wrote on PoCL, in a folder for each version of the format. They never change.
find_package(OpenCL REQUIRED)

add_executable(program_frozen frozen.c)
set_target_properties(program_frozen PROPERTIES
  OUTPUT_NAME frozen RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/programs)
target_include_directories(program_frozen PRIVATE ..)
target_compile_options(program_frozen PRIVATE -Wno-unused-parameter -Wno-unused-function)
target_link_libraries(program_frozen PRIVATE OpenCL::OpenCL)

cltape_test(released USES cltape_trace cltape_test_support)
add_dependencies(released_test program_frozen program_portable program_processes program_tricky)
target_compile_definitions(released_test PRIVATE
  CLTAPE_PROGRAMS="$<TARGET_FILE_DIR:program_frozen>" CLTAPE_TRACES="${CMAKE_CURRENT_SOURCE_DIR}")
