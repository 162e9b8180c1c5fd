cltape_test(api USES cltape_backends)
cltape_generate(api_test signatures.cc spy_backend.h)
target_include_directories(api_test PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/include)
target_compile_definitions(api_test PRIVATE OPENCL_HEADER="${CLTAPE_OPENCL_INCLUDE_DIR}/CL/cl.h" CLTAPE_SOURCE="${PROJECT_SOURCE_DIR}"
  NEWER_CONSTANTS="${PROJECT_BINARY_DIR}/api/include/cltape/internal/newer_constants.h")
set_source_files_properties(old_target_test.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_subdirectory(raii)
