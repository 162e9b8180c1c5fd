# cltape::testkit and cltape::proto. They are installed as source and built in the project that links them, since a
# program can hold only one GoogleTest and one protobuf.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

file(GLOB sources testkit/*/*.cc)
add_library(cltape_testkit STATIC EXCLUDE_FROM_ALL ${sources})
add_library(cltape::testkit ALIAS cltape_testkit)
set_target_properties(cltape_testkit PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 16 CXX_CLANG_TIDY "")
target_link_libraries(cltape_testkit PUBLIC cltape::cltape cltape::internal_rerun)
# These headers of fmt are those that the libraries were built with.
target_include_directories(cltape_testkit BEFORE PRIVATE .)
target_compile_options(cltape_testkit PRIVATE -w)  # The project's warnings are for its own code.
include(${cltape_DIR}/CltapeGoogleTest.cmake)

include(${cltape_DIR}/CltapeProto.cmake)
_cltape_add_proto(${_cltape_prefix}/include/cltape)
