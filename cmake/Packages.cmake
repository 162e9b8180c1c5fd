# `cpack` in the build folder makes a tarball and a .deb of what Install.cmake installs.
set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_FILE_NAME cltape-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The cltape project" CACHE STRING "The maintainer that the .deb names")
set(CPACK_PACKAGE_DESCRIPTION "Unit-test GPU code without hardware, capture traces on devices, and debug by replay.")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)

# It has no shlibs file and its libOpenCL is in a private folder, so it never stands in for the system's loader.
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "opencl-c-headers, libboost-context-dev, libsodium-dev, libzstd-dev")
if(TARGET cltape_compiler)
  string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", libclang-common-22-dev, libclc-22, llvm-spirv-15")
endif()
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ocl-icd-libopencl1 | libopencl1, pocl-opencl-icd")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libgmock-dev, libprotobuf-dev, protobuf-compiler, oclgrind")
include(CPack)
