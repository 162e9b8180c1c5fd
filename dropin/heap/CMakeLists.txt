# lib/cltape/libcltape-heap.so; see base/os/memory/zeroed_heap.h. The launchers preload it, and the test kit links it.
add_library(cltape_heap SHARED ${cltape_SOURCE_DIR}/base/os/linux/memory/zeroed_heap.cc)
add_library(cltape::internal_heap ALIAS cltape_heap)
set_target_properties(cltape_heap PROPERTIES OUTPUT_NAME cltape-heap)
cltape_place(cltape_heap LIBRARY lib/cltape)
target_include_directories(cltape_heap PRIVATE ${cltape_SOURCE_DIR})
target_link_libraries(cltape_heap PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(cltape_dropin cltape_heap)

# It runs at each allocation, also before a sanitizer has started. Lazy binding would leave registers on the stack.
target_compile_options(cltape_heap PRIVATE -O2 -fno-builtin -fno-exceptions -fno-sanitize=all -fvisibility=default)
target_compile_options(cltape_heap PRIVATE -U_GLIBCXX_ASSERTIONS)  # They would load libstdc++ before the program's own.
target_link_options(cltape_heap PRIVATE -fno-sanitize=all LINKER:--as-needed LINKER:-z,now)
