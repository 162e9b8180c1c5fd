# The drop-in library lives in processes that bring their own zstd and protobuf, so cltape_trace takes
# the first statically and the second not at all.
find_path(CLTAPE_PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp REQUIRED)
find_path(CLTAPE_ZSTD_INCLUDE_DIR zstd.h REQUIRED)
find_library(CLTAPE_ZSTD_LIBRARY libzstd.a REQUIRED)
find_package(Protobuf REQUIRED)

cltape_library(trace USES cltape_api)
target_include_directories(cltape_trace SYSTEM PRIVATE ${CLTAPE_PROTOZERO_INCLUDE_DIR} ${CLTAPE_ZSTD_INCLUDE_DIR})
target_link_libraries(cltape_trace PRIVATE ${CLTAPE_ZSTD_LIBRARY})
# Debian's libzstd.a links into a shared library only if its symbols stay private there.
target_link_options(cltape_trace INTERFACE LINKER:--exclude-libs,libzstd.a)
set_source_files_properties(src/encode.cc PROPERTIES COMPILE_DEFINITIONS CLTAPE_WRITER="cltape ${PROJECT_VERSION}")
set_source_files_properties(src/checksum_avx2.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set_source_files_properties(src/checksum_avx2.cc PROPERTIES COMPILE_OPTIONS -mavx2)
endif()

set(messages ${CMAKE_CURRENT_BINARY_DIR}/proto/cltape)
add_custom_command(OUTPUT ${messages}/trace.pb.cc ${messages}/trace.pb.h
  COMMAND ${CMAKE_COMMAND} -E make_directory ${messages}
  COMMAND protobuf::protoc --proto_path=cltape=${CMAKE_CURRENT_SOURCE_DIR}/proto
          --cpp_out=${CMAKE_CURRENT_BINARY_DIR}/proto cltape/trace.proto
  DEPENDS proto/trace.proto VERBATIM)
add_library(cltape_proto STATIC ${messages}/trace.pb.cc)
add_library(cltape::proto ALIAS cltape_proto)
target_include_directories(cltape_proto SYSTEM PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}/proto>)
target_link_libraries(cltape_proto PUBLIC protobuf::libprotobuf)
