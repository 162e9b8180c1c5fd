find_package(OpenCL REQUIRED)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_compile_options(-O2)

add_executable(bench_plain plain.cc)
set_target_properties(bench_plain PROPERTIES OUTPUT_NAME plain)
target_link_libraries(bench_plain PRIVATE OpenCL::OpenCL Threads::Threads)

add_executable(bench_jobs jobs.cc)
set_target_properties(bench_jobs PROPERTIES OUTPUT_NAME jobs)
target_link_libraries(bench_jobs PRIVATE OpenCL::OpenCL Threads::Threads)

add_executable(bench_kernels kernels.cc)
set_target_properties(bench_kernels PROPERTIES OUTPUT_NAME kernels)
target_link_libraries(bench_kernels PRIVATE OpenCL::OpenCL)

add_executable(bench_in_process in_process.cc)
set_target_properties(bench_in_process PROPERTIES OUTPUT_NAME in_process)
target_link_libraries(bench_in_process PRIVATE cltape::cltape)

add_custom_target(cltape_bench)
add_dependencies(cltape_bench bench_plain bench_jobs bench_kernels bench_in_process cltape_command)

# Each workload checks its results, so this fails if a row can no longer be measured. It judges no time.
add_test(NAME bench.EveryRowRuns
         COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/report.py --build ${PROJECT_BINARY_DIR} --trial)
# Oclgrind preloads its library before the sanitizer's, and keeps its memory to the end.
set_tests_properties(bench.EveryRowRuns PROPERTIES
  ENVIRONMENT_MODIFICATION ASAN_OPTIONS=path_list_append:verify_asan_link_order=0:detect_leaks=0)
