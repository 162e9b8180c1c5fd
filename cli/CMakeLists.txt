find_package(CLI11 2 REQUIRED)
find_package(nlohmann_json 3 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS src/*.cc)
add_executable(cltape_command ${sources})
add_executable(cltape::command ALIAS cltape_command)
set_target_properties(cltape_command PROPERTIES OUTPUT_NAME cltape)
target_include_directories(cltape_command PRIVATE ${CLTAPE_FMT_INCLUDE_DIR})
target_link_libraries(cltape_command PRIVATE
  cltape_analysis cltape_launch
  ${CMAKE_DL_LIBS} CLI11::CLI11 nlohmann_json::nlohmann_json)
add_dependencies(cltape_command cltape_dropin)

# Binding libstdc++ at run time is a third of the command's start, and a device may have an older one.
if(NOT CLTAPE_SANITIZE)
  target_link_options(cltape_command PRIVATE -static-libstdc++ LINKER:--gc-sections)
endif()

# It runs once, on a few words, and optimizing CLI11 doubles the time that it takes to compile.
set_source_files_properties(src/command_line.cc PROPERTIES
  COMPILE_OPTIONS -O0 COMPILE_DEFINITIONS CLTAPE_VERSION="${PROJECT_VERSION}")

# The command looks for the drop-in at ../lib/cltape, whatever the system calls its library folder.
install(TARGETS cltape_command DESTINATION bin)
install(DIRECTORY ${PROJECT_BINARY_DIR}/lib/cltape DESTINATION lib USE_SOURCE_PERMISSIONS)
