# Makes cltape::proto from FOLDER/trace.proto. It is built only for a target that links it, with that project's protobuf.
function(_cltape_add_proto folder)
  if(NOT TARGET protobuf::libprotobuf)
    find_package(Protobuf QUIET)
  endif()
  if(NOT TARGET protobuf::libprotobuf OR NOT TARGET protobuf::protoc)
    message(STATUS "protobuf was not found, so there is no cltape::proto")
    return()
  endif()
  set(root ${CMAKE_CURRENT_BINARY_DIR}/proto)
  add_custom_command(OUTPUT ${root}/cltape/trace.pb.cc ${root}/cltape/trace.pb.h
    COMMAND ${CMAKE_COMMAND} -E make_directory ${root}/cltape
    COMMAND protobuf::protoc --proto_path=cltape=${folder} --cpp_out=${root} cltape/trace.proto
    DEPENDS ${folder}/trace.proto VERBATIM)
  add_library(cltape_proto STATIC EXCLUDE_FROM_ALL ${root}/cltape/trace.pb.cc)
  add_library(cltape::proto ALIAS cltape_proto)
  target_include_directories(cltape_proto SYSTEM PUBLIC ${root})
  target_link_libraries(cltape_proto PUBLIC protobuf::libprotobuf)
endfunction()
