cltape_library(api USES cltape_base)
target_include_directories(cltape_api SYSTEM PUBLIC $<BUILD_INTERFACE:${CLTAPE_OPENCL_INCLUDE_DIR}>)
cltape_generate(cltape_api identifiers.h interfaces.h generic_backend.h internal/query_types.h
                internal/newer_constants.h internal/function_types.h
                interfaces.cc generic_backend.cc stray_calls.cc tables.cc)
