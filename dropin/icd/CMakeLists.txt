# lib/cltape/libcltape-NAME.so: the ways to the drop-in for programs that don't call it by name. They link none of the
# libraries.
foreach(name icd layer redirect)
  add_library(cltape_${name} MODULE ${name}.cc open_dropin.cc ${cltape_SOURCE_DIR}/base/os/linux/bare_library.cc)
  set_target_properties(cltape_${name} PROPERTIES OUTPUT_NAME cltape-${name})
  cltape_place(cltape_${name} LIBRARY lib/cltape)
  target_compile_options(cltape_${name} PRIVATE -fvisibility=default)
  target_include_directories(cltape_${name} PRIVATE
    ${cltape_SOURCE_DIR} $<TARGET_PROPERTY:cltape_backends,INTERFACE_INCLUDE_DIRECTORIES>)
  target_link_libraries(cltape_${name} PRIVATE ${CMAKE_DL_LIBS})
  target_link_options(cltape_${name} PRIVATE LINKER:--as-needed)
  add_dependencies(cltape_${name} cltape_dropin)
endforeach()
add_dependencies(cltape_icd cltape_layer cltape_redirect)
file(GENERATE OUTPUT $<TARGET_FILE_DIR:cltape_icd>/cltape.icd CONTENT "$<TARGET_FILE_NAME:cltape_icd>\n")

target_sources(cltape_redirect PRIVATE compiler_random.cc)
# It needs its tail call, and can run before a sanitizer has started.
target_compile_options(cltape_redirect PRIVATE -O2 -fno-exceptions -fno-sanitize=all -U_GLIBCXX_ASSERTIONS)
target_link_options(cltape_redirect PRIVATE -fno-sanitize=all)
