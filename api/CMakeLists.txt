cltape_library(api USES Threads::Threads)

# The RAII objects are a batch of their own, so that the drop-in library links none of them.
get_target_property(core_sources cltape_api SOURCES)
file(GLOB raii_sources CONFIGURE_DEPENDS src/raii/*.cc)
target_sources(cltape_api PRIVATE ${raii_sources})
set_target_properties(cltape_api PROPERTIES UNITY_BUILD_MODE GROUP)
set_source_files_properties(${core_sources} PROPERTIES UNITY_GROUP core)
set_source_files_properties(${raii_sources} PROPERTIES UNITY_GROUP raii)

target_include_directories(cltape_api SYSTEM PUBLIC $<BUILD_INTERFACE:${CLTAPE_OPENCL_INCLUDE_DIR}>)
# It sets a macro for fmt's headers.
set_source_files_properties(src/text.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
cltape_generate(cltape_api identifiers.h interfaces.h generic_backend.h internal/query_types.h
                interfaces.cc generic_backend.cc stray_calls.cc tables.cc)
