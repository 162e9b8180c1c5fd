# lib/cltape/libOpenCL.so.1. It is not in lib/ itself, where every program would find it.
add_library(cltape_dropin SHARED)
file(GLOB sources CONFIGURE_DEPENDS *.cc)
if(CLTAPE_SANITIZE)
  list(FILTER sources EXCLUDE REGEX "kept_blocks\\.cc$")  # The sanitizer must see each block come and go.
endif()
cltape_sources(cltape_dropin ${sources})
cltape_generate(cltape_dropin exports.cc libOpenCL.map)
# Only tail calls let an OpenCL call leave nothing on the stack.
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/exports.cc PROPERTIES COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)
set(version_script ${CMAKE_CURRENT_BINARY_DIR}/libOpenCL.map)
set_target_properties(cltape_dropin PROPERTIES OUTPUT_NAME OpenCL SOVERSION 1 LINK_DEPENDS ${version_script})
cltape_place(cltape_dropin LIBRARY lib/cltape)
cltape_find_compiler_from(cltape_dropin engine)
target_compile_options(cltape_dropin PRIVATE -fvisibility=default)  # The version script hides what is not exported.
target_link_libraries(cltape_dropin PRIVATE cltape_backends cltape_launch cltape_recorder cltape_simulator)
target_link_options(cltape_dropin PRIVATE
  LINKER:--version-script=${version_script} LINKER:-Bsymbolic-functions LINKER:--as-needed LINKER:--gc-sections
  LINKER:-z,nodelete)

# The program may bring an older libstdc++, or none. The sanitizers need the shared one, and leave their
# own symbols for the program to define.
if(NOT CLTAPE_SANITIZE)
  target_link_options(cltape_dropin PRIVATE -static-libstdc++ LINKER:--no-undefined)
endif()
