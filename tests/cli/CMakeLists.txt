find_package(OpenCL REQUIRED)
find_package(nlohmann_json 3 REQUIRED)

add_executable(cli_client client.cc)
set_target_properties(cli_client PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(cli_client PRIVATE OpenCL::OpenCL)

cltape_test(cli USES cltape_test_support cltape_test_traces nlohmann_json::nlohmann_json)
add_dependencies(cli_test cli_client)
target_compile_definitions(cli_test PRIVATE
  CLTAPE_CLIENT="$<TARGET_FILE:cli_client>"
  CLTAPE_CMAKE="${CMAKE_COMMAND}"
  CLTAPE_INSTALL_FROM="${PROJECT_BINARY_DIR}/cli")
