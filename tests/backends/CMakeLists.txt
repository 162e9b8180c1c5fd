add_library(fake_icd MODULE fake_icd.cc)
target_include_directories(fake_icd SYSTEM PRIVATE ${CLTAPE_OPENCL_INCLUDE_DIR})

cltape_test(backends USES cltape_backends)
target_compile_definitions(backends_test PRIVATE FAKE_ICD="$<TARGET_FILE:fake_icd>")
add_dependencies(backends_test fake_icd)
