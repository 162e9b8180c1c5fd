# What `cmake --install` puts under a prefix. Every path in it is relative, so the prefix can be moved. The folder is
# `lib` whatever the system calls its own, because the command looks for the drop-in at ../lib/cltape. A wheel has
# only the component `command`.
include(CMakePackageConfigHelpers)
set(package ${CMAKE_CURRENT_LIST_DIR}/package)

set(libraries base api language model trace backends recorder engine simulator rerun launch cltape opencl)
foreach(name IN LISTS libraries ITEMS dropin heap)
  set_target_properties(cltape_${name} PROPERTIES EXPORT_NAME internal_${name})
endforeach()
foreach(name cltape opencl command)
  set_target_properties(cltape_${name} PROPERTIES EXPORT_NAME ${name})
endforeach()
list(TRANSFORM libraries PREPEND cltape_)
install(TARGETS ${libraries} EXPORT cltape ARCHIVE DESTINATION lib INCLUDES DESTINATION include)
install(TARGETS cltape_command EXPORT cltape DESTINATION bin COMPONENT command)
install(TARGETS cltape_dropin cltape_heap EXPORT cltape DESTINATION lib/cltape COMPONENT command)
if(TARGET cltape_compiler)
  set_target_properties(cltape_compiler PROPERTIES EXPORT_NAME internal_compiler)
  install(TARGETS cltape_compiler EXPORT cltape DESTINATION lib/cltape/engine COMPONENT command)
endif()
install(TARGETS cltape_icd cltape_layer cltape_redirect DESTINATION lib/cltape COMPONENT command)
install(FILES $<TARGET_FILE_DIR:cltape_icd>/cltape.icd DESTINATION lib/cltape COMPONENT command)

foreach(folder base api model trace backends recorder simulator dropin testkit)
  install(DIRECTORY ${folder}/include/ DESTINATION include)
endforeach()
foreach(folder api backends testkit)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/${folder}/include/ DESTINATION include)
endforeach()
# Whoever has built the command can install.
add_dependencies(cltape_command ${libraries} cltape_testkit_generated)
install(FILES trace/proto/trace.proto DESTINATION include/cltape)
install(FILES api/table/functions.txt examples/count_calls.py DESTINATION share/cltape)

# The test kit's source, and the headers that it includes.
install(DIRECTORY testkit/fixtures testkit/mock testkit/sharing DESTINATION share/cltape/source/testkit)
install(DIRECTORY base api language model backends recorder analysis dropin ${CLTAPE_FMT_INCLUDE_DIR}/fmt
        DESTINATION share/cltape/source FILES_MATCHING PATTERN *.h PATTERN include EXCLUDE)
install(FILES ${package}/source.cmake DESTINATION share/cltape/source RENAME CMakeLists.txt)

# Each release keeps all that the earlier ones had.
write_basic_package_version_file(cltapeConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT cltape NAMESPACE cltape:: DESTINATION lib/cmake/cltape FILE cltapeTargets.cmake)
file(GLOB modules ${CMAKE_CURRENT_LIST_DIR}/Cltape*.cmake)
install(FILES ${modules} ${package}/cltapeConfig.cmake ${PROJECT_BINARY_DIR}/cltapeConfigVersion.cmake
        DESTINATION lib/cmake/cltape)

foreach(name cltape.pc cltape-opencl.pc)
  configure_file(${package}/${name}.in ${name} @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name} DESTINATION lib/pkgconfig)
endforeach()

install(FILES README.md CHANGELOG.md CONTRIBUTING.md LICENSE DESTINATION share/doc/cltape)
install(DIRECTORY docs examples DESTINATION share/doc/cltape USE_SOURCE_PERMISSIONS
        REGEX "examples/CMakeLists.txt$" EXCLUDE)
foreach(linked api/table/functions.txt trace/proto/trace.proto)
  cmake_path(GET linked PARENT_PATH folder)
  install(FILES ${linked} DESTINATION share/doc/cltape/${folder})
endforeach()
install(FILES LICENSE DESTINATION share/doc/cltape RENAME copyright)

# The notices of the libraries that are compiled in, where Debian and its relatives keep them.
foreach(name libcli11 libfmt libpng libprotozero libsodium libxxhash libzstd nlohmann-json3 zlib1g)
  install(FILES /usr/share/doc/${name}-dev/copyright DESTINATION share/doc/cltape/third-party RENAME ${name} OPTIONAL
          COMPONENT command)
endforeach()
