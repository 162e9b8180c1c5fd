// Reaches OpenCL only through dlopen, as OpenCV does, and prints how many of its calls a ScopedBackend got.
#include <dlfcn.h>

#include <cstdio>

#include "cltape/cltape.h"

int main() {
  std::printf("loaded %d\n", dlopen("libOpenCL.so.1", RTLD_LAZY | RTLD_NOLOAD) != nullptr ? 1 : 0);
  try {
    cltape::StubBackend stub;
    const cltape::ScopedBackend route(stub);
    for (const char* name : {"libOpenCL.so", "libOpenCL.so.1"}) {
      reinterpret_cast<decltype(&clFinish)>(dlsym(dlopen(name, RTLD_LAZY), "clFinish"))(nullptr);
    }
    std::printf("calls %zu\n", stub.calls().size());
  } catch (const std::exception& error) {
    std::puts(error.what());
  }
}
