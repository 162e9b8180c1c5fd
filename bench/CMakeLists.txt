find_package(OpenCL REQUIRED)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_compile_options(-O2)

add_custom_target(cltape_bench)

foreach(name plain floors jobs kernels loads)
  add_executable(bench_${name} ${name}.cc)
  set_target_properties(bench_${name} PROPERTIES OUTPUT_NAME ${name})
  target_link_libraries(bench_${name} PRIVATE OpenCL::OpenCL Threads::Threads)
  add_dependencies(cltape_bench bench_${name})
endforeach()

# It must hash as quickly as cltape does.
target_include_directories(bench_floors SYSTEM PRIVATE ${CLTAPE_XXHASH_INCLUDE_DIR})
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  target_compile_options(bench_floors PRIVATE -mavx2)
endif()

add_executable(bench_in_process in_process.cc)
set_target_properties(bench_in_process PROPERTIES OUTPUT_NAME in_process)
target_link_libraries(bench_in_process PRIVATE cltape::cltape)
add_dependencies(cltape_bench bench_in_process cltape_command)

# Python and clinfo can't load a sanitizer's runtime late.
if(CLTAPE_SANITIZE)
  set(without --without loads)
endif()

# Each workload checks its results, so this fails if a row can no longer be measured. It judges no time.
add_test(NAME bench.EveryRowRuns
         COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/report.py --build ${PROJECT_BINARY_DIR} --trial ${without})
# Oclgrind preloads its library before the sanitizer's, and keeps its memory to the end.
set_tests_properties(bench.EveryRowRuns PROPERTIES
  ENVIRONMENT_MODIFICATION ASAN_OPTIONS=path_list_append:verify_asan_link_order=0:detect_leaks=0)
