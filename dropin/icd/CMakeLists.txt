# lib/cltape/libcltape-icd.so, and the file that names it to a loader. It links none of the libraries.
add_library(cltape_icd MODULE icd.cc ${cltape_SOURCE_DIR}/base/os/linux/bare_library.cc)
set_target_properties(cltape_icd PROPERTIES OUTPUT_NAME cltape-icd)
cltape_place(cltape_icd LIBRARY lib/cltape)
target_compile_options(cltape_icd PRIVATE -fvisibility=default)
target_include_directories(cltape_icd PRIVATE
  ${cltape_SOURCE_DIR} $<TARGET_PROPERTY:cltape_backends,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(cltape_icd PRIVATE ${CMAKE_DL_LIBS})
target_link_options(cltape_icd PRIVATE LINKER:--as-needed)
add_dependencies(cltape_icd cltape_dropin)
file(GENERATE OUTPUT $<TARGET_FILE_DIR:cltape_icd>/cltape.icd CONTENT "$<TARGET_FILE_NAME:cltape_icd>\n")
