file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
add_executable(cltape_command)
cltape_sources(cltape_command ${sources})
add_executable(cltape::command ALIAS cltape_command)
set_target_properties(cltape_command PROPERTIES OUTPUT_NAME cltape)
cltape_place(cltape_command RUNTIME bin)
cltape_find_compiler_from(cltape_command ../lib/cltape/engine)
target_link_libraries(cltape_command PRIVATE cltape_analysis cltape_launch CLI11::CLI11)
add_dependencies(cltape_command cltape_dropin cltape_icd)

# Binding libstdc++ at run time is a third of the command's start, and a device may have an older one.
if(NOT CLTAPE_SANITIZE)
  target_link_options(cltape_command PRIVATE -static-libstdc++ LINKER:--gc-sections)
endif()

# It runs once, on a few words, and CLI11 is slow to compile.
set_source_files_properties(options/command_line.cc PROPERTIES SKIP_PRECOMPILE_HEADERS ON
  COMPILE_OPTIONS $<$<CONFIG:Release>:-O1> COMPILE_DEFINITIONS CLTAPE_VERSION="${PROJECT_VERSION}")
