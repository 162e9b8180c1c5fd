cltape_test(api USES cltape_backends)
cltape_generate(api_test signatures.cc spy_backend.h)
target_include_directories(api_test PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/include ${CLTAPE_FMT_INCLUDE_DIR})
target_compile_definitions(api_test PRIVATE OPENCL_HEADER="${CLTAPE_OPENCL_INCLUDE_DIR}/CL/cl.h")
