find_package(OpenCL REQUIRED)

# Its calls to its own functions must go through the dynamic linker, as they do in some real drivers.
add_library(fake_vendor MODULE fake_vendor.cc)
target_include_directories(fake_vendor SYSTEM PRIVATE ${CLTAPE_OPENCL_INCLUDE_DIR})
target_compile_options(fake_vendor PRIVATE -fsemantic-interposition)
target_link_libraries(fake_vendor PRIVATE Threads::Threads)

# An ordinary program, linked to the system's loader.
add_executable(dropin_client client.cc)
target_link_libraries(dropin_client PRIVATE OpenCL::OpenCL)

# A program that calls no OpenCL function by name, with the drop-in, without it, and with a loader ahead of it.
set(openers dropin_opener dropin_opener_alone dropin_opener_after_loader)
foreach(program IN LISTS openers)
  add_executable(${program} opener.cc)
  target_link_options(${program} PRIVATE LINKER:--as-needed)
  target_link_libraries(${program} PRIVATE cltape::cltape)
endforeach()
target_link_libraries(dropin_opener PRIVATE cltape::opencl)
cmake_path(GET OpenCL_LIBRARY PARENT_PATH loader_folder)
target_link_libraries(dropin_opener_after_loader PRIVATE
  -Wl,--no-as-needed,${OpenCL_LIBRARY} cltape::opencl)
set_property(TARGET dropin_opener_after_loader PROPERTY BUILD_RPATH ${loader_folder})
set_target_properties(dropin_client ${openers} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

string(COMPARE NOTEQUAL "${CLTAPE_SANITIZE}" "" sanitized)
cltape_test(dropin USES cltape::cltape cltape::opencl cltape_launch cltape_test_support)
add_dependencies(dropin_test fake_vendor dropin_client ${openers})
target_compile_definitions(dropin_test PRIVATE
  CLIENT="$<TARGET_FILE:dropin_client>"
  COMMAND_PAGE="${PROJECT_SOURCE_DIR}/docs/command.md"
  DROPIN="$<TARGET_FILE:cltape_dropin>"
  DROPIN_FOLDER="$<TARGET_FILE_DIR:cltape_dropin>"
  FAKE_VENDOR="$<TARGET_FILE:fake_vendor>"
  OPENER="$<TARGET_FILE:dropin_opener>"
  OPENER_AFTER_LOADER="$<TARGET_FILE:dropin_opener_after_loader>"
  OPENER_ALONE="$<TARGET_FILE:dropin_opener_alone>"
  SANITIZED=${sanitized}
  SYSTEM_LOADER="${OpenCL_LIBRARY}")
