// Linked into every user of cltape::opencl. It uses no C++ runtime, so that C programs can link it.
#include "base/os/bare_library.h"

extern "C" {

// Naming the hook keeps the drop-in among the program's libraries under --as-needed.
const void* CltapeDropInHook();

// From here on, a program that opens libOpenCL.so gets the drop-in too.
[[gnu::constructor(101)]] void CltapeKeepDropIn() {
  if (CltapeDropInHook() != nullptr) cltape::PinLibraryName("libOpenCL.so");
}

}  // extern "C"
