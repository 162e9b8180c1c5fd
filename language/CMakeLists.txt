cltape_library(language USES cltape_api)

# Wave is slow to compile, and sees only the lines of #if and #include. But with -O0, its copies of the standard library's
# functions would stand in for the optimized ones everywhere. The optimizer warns about Wave's own code.
set_source_files_properties(wave.cc PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS "$<$<CONFIG:Release>:-O1>;-g0;-w")
