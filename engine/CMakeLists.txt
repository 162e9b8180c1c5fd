cltape_library(engine FROM run/ USES cltape_model)
cltape_sources(cltape_engine protocol/messages.cc)

# It sees each access of a kernel, which is far too slow unoptimized, in a debug build too.
target_compile_options(cltape_engine PRIVATE -O2)
set_source_files_properties(protocol/messages.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -O1)
set_target_properties(cltape_engine PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)

add_subdirectory(compile)

# A program finds the compiler along its run path, as it would a library. The command and the drop-in can be moved, and
# have relative ones.
if(TARGET cltape_compiler)
  add_dependencies(cltape_engine cltape_compiler)
  target_link_options(cltape_engine INTERFACE
    "$<$<NOT:$<BOOL:$<TARGET_PROPERTY:CLTAPE_MOVABLE>>>:LINKER:-rpath,$<TARGET_FILE_DIR:$<TARGET_NAME:cltape_compiler>>>")
endif()
