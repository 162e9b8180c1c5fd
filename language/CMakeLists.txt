cltape_library(language USES cltape_api)

# Wave takes several times as long to compile with the optimizer, and sees only the lines of #if and #include.
set_source_files_properties(wave.cc PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS "-O0;-g0;-U_FORTIFY_SOURCE")
