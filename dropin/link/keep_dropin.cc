// Linked into every user of cltape::opencl. It uses nothing of C++, so that C programs can link it.
#include <dlfcn.h>

extern "C" {

// Naming the hook keeps the drop-in among the program's libraries under --as-needed.
const void* CltapeDropInHook();

// The dynamic linker remembers each name under which it has found a library. From here on a dlopen of
// libOpenCL.so gives the drop-in too, whatever search path its caller has.
[[gnu::constructor(101)]] void CltapeKeepDropIn() {
  if (CltapeDropInHook() != nullptr && dlopen("libOpenCL.so", RTLD_LAZY | RTLD_NOLOAD) == nullptr) dlerror();
}

}  // extern "C"
