# cltape_precompile(TARGET HEADER...) makes a library that holds nothing but these headers, precompiled.
function(cltape_precompile target)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${target}.cc)
  file(CONFIGURE OUTPUT ${source} CONTENT "")
  add_library(${target} OBJECT EXCLUDE_FROM_ALL ${source})
  set_target_properties(${target} PROPERTIES UNITY_BUILD OFF)
  target_include_directories(${target} SYSTEM PRIVATE ${CLTAPE_FMT_INCLUDE_DIR})
  target_precompile_headers(${target} PRIVATE ${ARGN})
endfunction()

set(cltape_standard_headers <algorithm> <array> <atomic> <charconv> <chrono> <condition_variable> <cstring> <deque>
    <filesystem> <fstream> <functional> <list> <map> <memory> <mutex> <optional> <set> <span> <sstream> <string>
    <thread> <unordered_map> <utility> <variant> <vector> <fmt/core.h>)
cltape_precompile(cltape_precompiled ${cltape_standard_headers})

# cltape_sources(TARGET FILE...) adds C++ files, which are compiled in batches, as CLTAPE_UNITY says. They name each other's
# headers by their paths from the project's root.
function(cltape_sources target)
  target_sources(${target} PRIVATE ${ARGN})
  target_include_directories(${target} PRIVATE ${cltape_SOURCE_DIR})
  target_include_directories(${target} SYSTEM PRIVATE
    ${CLTAPE_FMT_INCLUDE_DIR} ${CLTAPE_JSON_INCLUDE_DIR} ${CLTAPE_XXHASH_INCLUDE_DIR} ${CLTAPE_BOOST_INCLUDE_DIR})
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP PRECOMPILE_HEADERS_REUSE_FROM cltape_precompiled)
  foreach(source IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME room)
    if(CLTAPE_UNITY STREQUAL library)
      set(room all)
    endif()
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${room})
  endforeach()
endfunction()

# cltape_library(NAME [FROM folder/...] [USES target...]) makes the static library cltape_NAME of all sources in and below
# some folders, by default the current one. The headers that users see are in include/.
function(cltape_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FROM;USES")
  list(JOIN arg_FROM "*.cc;" patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns}*.cc)
  add_library(cltape_${name} STATIC)
  cltape_sources(cltape_${name} ${sources})
  target_compile_features(cltape_${name} PUBLIC cxx_std_20)
  target_include_directories(cltape_${name} PUBLIC
    $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
    $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}/include>)
  target_link_libraries(cltape_${name} PUBLIC ${arg_USES})
endfunction()

# cltape_place(TARGET RUNTIME|LIBRARY FOLDER) fixes a file's folder and name, whatever an enclosing project has set:
# the command finds the drop-in, and the installable driver finds it too, by a relative path.
function(cltape_place target kind folder)
  get_property(multi_config GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
  set(root ${cltape_BINARY_DIR})
  if(multi_config)
    string(APPEND root /$<CONFIG>)
  endif()
  set_property(TARGET ${target} PROPERTY ${kind}_OUTPUT_DIRECTORY ${root}/${folder})
  foreach(configuration IN LISTS CMAKE_CONFIGURATION_TYPES CMAKE_BUILD_TYPE)
    string(TOUPPER "${configuration}" configuration)
    set_property(TARGET ${target} PROPERTY ${kind}_OUTPUT_DIRECTORY_${configuration})
    set_property(TARGET ${target} PROPERTY ${configuration}_POSTFIX)
  endforeach()
endfunction()

# cltape_find_compiler_from(TARGET FOLDER) has a file that can be moved look for the engine's compiler there, from its own.
function(cltape_find_compiler_from target folder)
  set_target_properties(${target} PROPERTIES CLTAPE_MOVABLE ON INSTALL_RPATH "$ORIGIN/${folder}" BUILD_WITH_INSTALL_RPATH ON)
endfunction()

# cltape_generate(TARGET FILE...) fills templates/FILE.in from the function table. Headers go to
# include/cltape/ in this folder's build directory, and other files to that directory itself.
function(cltape_generate target)
  file(GLOB inputs ${cltape_SOURCE_DIR}/api/table/*.txt ${cltape_SOURCE_DIR}/api/generator/*.py)
  foreach(name IN LISTS ARGN)
    set(template ${CMAKE_CURRENT_SOURCE_DIR}/templates/${name}.in)
    set(output ${CMAKE_CURRENT_BINARY_DIR}/${name})
    if(name MATCHES "\\.h$")
      set(output ${CMAKE_CURRENT_BINARY_DIR}/include/cltape/${name})
    endif()
    add_custom_command(OUTPUT ${output}
      COMMAND Python3::Interpreter -B ${cltape_SOURCE_DIR}/api/generator/generate.py ${template} ${output}
      DEPENDS ${template} ${inputs} VERBATIM)
    target_sources(${target} PRIVATE ${output})
    set_source_files_properties(${output} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
    list(APPEND outputs ${output})
  endforeach()
  # Without a target of their own, the files would wait for all that TARGET links, and so would clang-tidy.
  add_custom_target(${target}_generated DEPENDS ${outputs})
  add_dependencies(${target} ${target}_generated)
endfunction()
