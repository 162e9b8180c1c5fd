cltape_library(api USES Threads::Threads)
file(GLOB raii_sources CONFIGURE_DEPENDS src/raii/*.cc)
target_sources(cltape_api PRIVATE ${raii_sources})
target_include_directories(cltape_api SYSTEM PUBLIC ${CLTAPE_OPENCL_INCLUDE_DIR})
# It sets a macro for fmt's headers.
set_source_files_properties(src/text.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
cltape_generate(cltape_api identifiers.h interfaces.h generic_backend.h internal/query_types.h
                interfaces.cc generic_backend.cc stray_calls.cc tables.cc)
