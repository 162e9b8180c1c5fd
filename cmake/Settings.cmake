# Compiler settings for cltape's own targets.
set(CLTAPE_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize=")
option(CLTAPE_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
  endif()
  string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  # A changed file relinks the drop-in, the command and most test programs.
  find_program(CLTAPE_MOLD ld.mold)
  if(CLTAPE_MOLD AND NOT CMAKE_CROSSCOMPILING)
    include(CheckLinkerFlag)
    check_linker_flag(CXX -fuse-ld=mold CLTAPE_COMPILER_KNOWS_MOLD)
  endif()
  if(CLTAPE_COMPILER_KNOWS_MOLD)
    add_link_options(-fuse-ld=mold)
  endif()
endif()

# Neighbouring files share most of their templates, so compiling them together halves a clean build.
# Whole libraries are quicker still, but slow to compile again after a change.
set(CLTAPE_UNITY room CACHE STRING "The files that are compiled together: room, library or OFF")
if(CLTAPE_UNITY)
  set(CMAKE_UNITY_BUILD ON)
else()
  set(CMAKE_UNITY_BUILD OFF)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Programs too, and not -fPIE: targets can share a precompiled header only if they have the same flags.
set(CMAKE_POSITION_INDEPENDENT_CODE OFF)
add_compile_options(-fPIC)

# Options come last in a command, and so overrule an enclosing project's version of OpenCL, and its warnings.
add_compile_options("SHELL:-UCL_TARGET_OPENCL_VERSION -DCL_TARGET_OPENCL_VERSION=300")
if(NOT PROJECT_IS_TOP_LEVEL)
  add_compile_options(-w)
endif()
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -fno-semantic-interposition
                    $<$<BOOL:${CLTAPE_WERROR}>:-Werror>)
# GCC 12 reports overlapping copies in std::string concatenation that can't happen (GCC bug 105329).
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)

# GCC clears even a small struct with `rep stos`, which takes longer to start than the stores that it saves.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:-mstringop-strategy=libcall>)
endif()

# Clang blames the caller of std::stable_sort for a deprecated function inside libstdc++ 12.
add_compile_options($<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)

# In a batch, GCC takes each source for a header.
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)

if(CLTAPE_SANITIZE)
  add_compile_options(-fsanitize=${CLTAPE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${CLTAPE_SANITIZE})
  # The launchers preload the runtime into other programs, so it must be a shared library, as GCC's is.
  if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
    execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-resource-dir OUTPUT_VARIABLE clang OUTPUT_STRIP_TRAILING_WHITESPACE)
    add_link_options(-shared-libsan LINKER:-rpath,${clang}/lib/linux)
  endif()
endif()
