cltape_library(api USES Threads::Threads)
target_include_directories(cltape_api SYSTEM PUBLIC ${CLTAPE_OPENCL_INCLUDE_DIR})
cltape_generate(cltape_api identifiers.h interfaces.h generic_backend.h
                interfaces.cc generic_backend.cc stray_calls.cc tables.cc)
