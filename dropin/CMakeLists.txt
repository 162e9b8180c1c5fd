add_subdirectory(launch)
add_subdirectory(library)
add_subdirectory(icd)
add_subdirectory(heap)

# cltape::cltape: the interfaces, the backends, the simulator, the layers and ScopedBackend. It loads no libOpenCL.
# It brings the settings along for the test kit, which is built in the user's project.
cltape_library(cltape FROM interface/ USES cltape_launch cltape_backends cltape_recorder cltape_simulator)
add_library(cltape::cltape ALIAS cltape_cltape)

# cltape::opencl: the drop-in, for a program that links it in place of OpenCL::OpenCL. RPATH, unlike RUNPATH,
# comes before LD_LIBRARY_PATH, where CUDA and others put a libOpenCL of their own.
add_library(cltape_opencl STATIC link/keep_dropin.cc ${cltape_SOURCE_DIR}/base/os/linux/bare_library.cc)
target_include_directories(cltape_opencl PRIVATE ${cltape_SOURCE_DIR})
target_link_libraries(cltape_opencl PUBLIC cltape_dropin ${CMAKE_DL_LIBS})
target_include_directories(cltape_opencl SYSTEM PUBLIC $<BUILD_INTERFACE:${CLTAPE_OPENCL_INCLUDE_DIR}>)
target_link_options(cltape_opencl INTERFACE LINKER:--undefined=CltapeKeepDropIn LINKER:--disable-new-dtags)
# The code under test often brings OpenCL::OpenCL along. Of two libraries with one soname, the linker and the loader
# take the first, and only options are sure to come before all libraries.
target_link_options(cltape_opencl INTERFACE
  LINKER:--push-state,--no-as-needed,$<TARGET_FILE:$<TARGET_NAME:cltape_dropin>>,--pop-state
  LINKER:-rpath,$<TARGET_FILE_DIR:$<TARGET_NAME:cltape_dropin>>)
add_library(cltape::opencl ALIAS cltape_opencl)
