find_package(OpenCL REQUIRED)
find_package(PNG REQUIRED)
find_package(nlohmann_json 3 REQUIRED)

add_executable(cli_client client.cc)
add_executable(cli_careless careless.c)
add_executable(cli_lacking lacking.c)
foreach(program cli_client cli_careless cli_lacking)
  set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${program} PRIVATE OpenCL::OpenCL)
endforeach()

cltape_test(cli USES cltape_test_support cltape_test_traces nlohmann_json::nlohmann_json PNG::PNG)
add_dependencies(cli_test cli_careless cli_client cli_lacking)
target_compile_definitions(cli_test PRIVATE
  CLTAPE_CARELESS="$<TARGET_FILE:cli_careless>"
  CLTAPE_CLIENT="$<TARGET_FILE:cli_client>"
  CLTAPE_LACKING="$<TARGET_FILE:cli_lacking>"
  CLTAPE_CMAKE="${CMAKE_COMMAND}"
  CLTAPE_INSTALL_FROM="${PROJECT_BINARY_DIR}")
