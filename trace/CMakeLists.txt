# The drop-in library lives in processes that bring their own zstd, libsodium and protobuf, so cltape_trace takes
# the first two statically and the last not at all.
find_path(CLTAPE_PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp REQUIRED)
find_path(CLTAPE_ZSTD_INCLUDE_DIR zstd.h REQUIRED)
find_library(CLTAPE_ZSTD_LIBRARY libzstd.a REQUIRED)
find_path(CLTAPE_SODIUM_INCLUDE_DIR sodium/crypto_shorthash_siphash24.h REQUIRED)
find_library(CLTAPE_SODIUM_LIBRARY libsodium.a REQUIRED)

cltape_library(trace USES cltape_api cltape_language)
target_include_directories(cltape_trace SYSTEM PRIVATE
  ${CLTAPE_PROTOZERO_INCLUDE_DIR} ${CLTAPE_SODIUM_INCLUDE_DIR} ${CLTAPE_ZSTD_INCLUDE_DIR})
target_link_libraries(cltape_trace PRIVATE $<BUILD_INTERFACE:${CLTAPE_ZSTD_LIBRARY}> $<INSTALL_INTERFACE:-lzstd>
  $<BUILD_INTERFACE:${CLTAPE_SODIUM_LIBRARY}> $<INSTALL_INTERFACE:-l:libsodium.a>)
# Debian's libzstd.a links into a shared library only if its symbols stay private there.
target_link_options(cltape_trace INTERFACE LINKER:--exclude-libs,libzstd.a LINKER:--exclude-libs,libsodium.a)
target_compile_definitions(cltape_trace PRIVATE CLTAPE_WRITER="cltape ${PROJECT_VERSION}")

_cltape_add_proto(${CMAKE_CURRENT_SOURCE_DIR}/proto)
