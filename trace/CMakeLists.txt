# The drop-in library lives in processes that bring their own zstd and protobuf, so cltape_trace takes
# the first statically and the second not at all.
find_path(CLTAPE_PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp REQUIRED)
find_path(CLTAPE_ZSTD_INCLUDE_DIR zstd.h REQUIRED)
find_library(CLTAPE_ZSTD_LIBRARY libzstd.a REQUIRED)

cltape_library(trace USES cltape_api)
target_include_directories(cltape_trace SYSTEM PRIVATE ${CLTAPE_PROTOZERO_INCLUDE_DIR} ${CLTAPE_ZSTD_INCLUDE_DIR})
target_link_libraries(cltape_trace PRIVATE $<BUILD_INTERFACE:${CLTAPE_ZSTD_LIBRARY}> $<INSTALL_INTERFACE:-lzstd>)
# Debian's libzstd.a links into a shared library only if its symbols stay private there.
target_link_options(cltape_trace INTERFACE LINKER:--exclude-libs,libzstd.a)
target_compile_definitions(cltape_trace PRIVATE CLTAPE_WRITER="cltape ${PROJECT_VERSION}")

_cltape_add_proto(${CMAKE_CURRENT_SOURCE_DIR}/proto)
