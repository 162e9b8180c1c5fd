cltape_library(base USES Threads::Threads ${CMAKE_DL_LIBS})

# It sets a macro for fmt's headers.
set_source_files_properties(text/text.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# Their users compile them for themselves.
set_source_files_properties(os/linux/bare_library.cc os/linux/memory/zeroed_heap.cc PROPERTIES HEADER_FILE_ONLY ON)

# Statically, since the drop-in library lives in processes that bring their own Boost, or none.
find_library(CLTAPE_BOOST_CONTEXT_LIBRARY libboost_context.a REQUIRED)
target_link_libraries(cltape_base PRIVATE
  $<BUILD_INTERFACE:${CLTAPE_BOOST_CONTEXT_LIBRARY}> $<INSTALL_INTERFACE:-l:libboost_context.a>)
target_link_options(cltape_base INTERFACE LINKER:--exclude-libs,libboost_context.a)

set_source_files_properties(bytes/hash_avx2.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set_source_files_properties(bytes/hash_avx2.cc PROPERTIES COMPILE_OPTIONS -mavx2)
endif()

# Every byte of a trace is hashed here, which is far too slow unoptimized, in a debug build too.
target_compile_options(cltape_base PRIVATE -O2)
set_target_properties(cltape_base PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)

# GCC brings libbacktrace along, with its header among the compiler's own, where Clang must not look for others.
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-libgcc-file-name OUTPUT_VARIABLE libgcc)
cmake_path(GET libgcc PARENT_PATH gcc)
find_library(CLTAPE_BACKTRACE_LIBRARY libbacktrace.a HINTS ${gcc} REQUIRED)
find_file(CLTAPE_BACKTRACE_HEADER backtrace.h HINTS ${gcc}/include REQUIRED)
set_source_files_properties(os/linux/stack/native_stack.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
  COMPILE_DEFINITIONS CLTAPE_BACKTRACE_HEADER="${CLTAPE_BACKTRACE_HEADER}")
target_link_libraries(cltape_base PRIVATE $<BUILD_INTERFACE:${CLTAPE_BACKTRACE_LIBRARY}> $<INSTALL_INTERFACE:-l:libbacktrace.a>)
