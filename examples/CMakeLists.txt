find_package(OpenCL REQUIRED)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# So that findings name their lines, as the docs show them.
add_compile_options("$<$<COMPILE_LANGUAGE:C>:-g1;-fdebug-prefix-map=${PROJECT_BINARY_DIR}=.;-fdebug-prefix-map=${CMAKE_CURRENT_SOURCE_DIR}/=>")

add_executable(saxpy saxpy.c)
target_link_libraries(saxpy PRIVATE OpenCL::OpenCL)

add_executable(saxpy_backends saxpy_backends.cc)
target_link_libraries(saxpy_backends PRIVATE cltape::cltape)

add_executable(forgot_unmap forgot_unmap.c)
target_link_libraries(forgot_unmap PRIVATE OpenCL::OpenCL)

add_executable(forgot_barrier forgot_barrier.c)
target_link_libraries(forgot_barrier PRIVATE OpenCL::OpenCL)

add_executable(simulated_gpu simulated_gpu.cc)
target_link_libraries(simulated_gpu PRIVATE cltape::cltape)

add_custom_target(cltape_examples)
add_dependencies(cltape_examples forgot_barrier forgot_unmap saxpy saxpy_backends simulated_gpu)

# These need GoogleTest and opencl.hpp.
if(CLTAPE_BUILD_TESTS)
  add_subdirectory(blur)

  add_executable(equalize equalize/equalize.cc)
  target_link_libraries(equalize PRIVATE OpenCL::OpenCL)
  add_dependencies(cltape_examples equalize)
endif()
