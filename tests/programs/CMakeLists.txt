# Plain OpenCL programs that know nothing of cltape, run under its launchers.
find_package(OpenCL REQUIRED)

cltape_test(programs USES cltape_analysis cltape_test_support)
target_compile_definitions(programs_test PRIVATE
  CLTAPE_PROGRAMS="${CMAKE_CURRENT_BINARY_DIR}" CLTAPE_PROGRAM_FILES="${CMAKE_CURRENT_SOURCE_DIR}"
  CLTAPE_SANITIZERS="${CLTAPE_SANITIZE}" CLTAPE_CXX="${CMAKE_CXX_COMPILER}"
  CLTAPE_NEWER_POCL="${PROJECT_SOURCE_DIR}/build-pocl7")

file(GLOB sources CONFIGURE_DEPENDS c/*.c)
list(FILTER sources EXCLUDE REGEX /own_loader.c$)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(program_${name} ${source})
  set_target_properties(program_${name} PROPERTIES
    OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_compile_options(program_${name} PRIVATE -Wno-unused-parameter -Wno-unused-function)
  target_link_libraries(program_${name} PRIVATE OpenCL::OpenCL Threads::Threads)
  add_dependencies(programs_test program_${name})
endforeach()

target_compile_options(program_placed PRIVATE -g)

# The simulator guards memory in another way for a program with AddressSanitizer.
if(NOT CLTAPE_SANITIZE)
  add_executable(simulated_asan c/simulated.c)
  set_target_properties(simulated_asan PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_compile_options(simulated_asan PRIVATE -fsanitize=address -Wno-unused-parameter -Wno-unused-function)
  target_link_libraries(simulated_asan PRIVATE -fsanitize=address OpenCL::OpenCL Threads::Threads)
  add_dependencies(programs_test simulated_asan)
endif()

# Its calls of the C library are bound in another way.
add_executable(simulated_no_plt c/simulated.c)
set_target_properties(simulated_no_plt PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(simulated_no_plt PRIVATE -fno-plt -Wno-unused-parameter -Wno-unused-function)
target_link_libraries(simulated_no_plt PRIVATE OpenCL::OpenCL Threads::Threads)
add_dependencies(programs_test simulated_no_plt)

# examples/saxpy.c, with each call looked up in the library that $LOADER names.
add_executable(own_loader c/own_loader.c)
set_target_properties(own_loader PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(own_loader PRIVATE ${PROJECT_SOURCE_DIR} ${OpenCL_INCLUDE_DIR})
target_link_libraries(own_loader PRIVATE ${CMAKE_DL_LIBS})
target_compile_definitions(programs_test PRIVATE CLTAPE_SYSTEM_LOADER="${OpenCL_LIBRARY}")
add_dependencies(programs_test own_loader)
